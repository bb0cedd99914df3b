//! Works out which file of a crate imports from which, from its `use` items and written paths.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, VecDeque},
    fs,
    path::Path,
};

use proc_macro2::{TokenStream, TokenTree};
use syn::{
    UseTree,
    visit::{self, Visit},
};

/// The segments of a path, such as `crate`, `plan`, `State`.
type Names = Vec<String>;

#[derive(Default)]
struct Module {
    /// From the crate's folder. An inline module has the file around it.
    file: String,
    /// What each name that a `use` brings in stands for, as it is written.
    imports: HashMap<String, Names>,
    /// Every path in it, as it is written.
    paths: BTreeSet<Names>,
}

pub struct Crate {
    modules: BTreeMap<Names, Module>,
}

impl Crate {
    pub fn read(folder: &Path) -> Self {
        let mut reader = Reader { folder, at: vec!["crate".into()], modules: BTreeMap::new() };
        reader.read_file("lib.rs".into());
        Self { modules: reader.modules }
    }

    /// The shortest circle through each file that is in one, leaving out files already named.
    pub fn circles(&self) -> Vec<String> {
        let mut graph: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
        for (file, path) in self.uses() {
            // A module's name alone imports nothing. The paths that start with it do.
            let mut owners = (1..=path.len()).rev().map(|length| self.modules.get(&path[..length]));
            if let (Some(None), Some(owner)) = (owners.next(), owners.flatten().next())
                && owner.file != file
            {
                graph.entry(file).or_default().insert(&owner.file);
            }
        }
        let mut circles: Vec<Vec<&str>> = Vec::new();
        for file in graph.keys() {
            if !circles.iter().any(|circle| circle.contains(file)) {
                circles.extend(shortest_circle(&graph, file));
            }
        }
        circles.iter().map(|circle| circle.join(" -> ")).collect()
    }

    /// The files in `folder` that import `path`, or anything inside it.
    pub fn importers(&self, folder: &str, path: &str) -> Vec<&str> {
        let path = Names::from_iter(path.split("::").map(String::from));
        let is_module = self.modules.contains_key(&path);
        let wanted = if is_module { path } else { self.resolve(&["crate".into()], &path) };
        let found = self.uses().filter(|(file, path)| {
            Path::new(file).starts_with(folder) && path.starts_with(&wanted)
        });
        Vec::from_iter(BTreeSet::from_iter(found.map(|(file, _)| file)))
    }

    /// Each file with each path that it uses, resolved.
    fn uses(&self) -> impl Iterator<Item = (&str, Names)> {
        self.modules.iter().flat_map(move |(name, module)| {
            module.paths.iter().map(move |path| (module.file.as_str(), self.resolve(name, path)))
        })
    }

    /// The path to where an item is defined. One into another crate starts with that crate's name.
    fn resolve(&self, from: &[String], path: &[String]) -> Names {
        let mut at = from.to_vec();
        for (index, name) in path.iter().enumerate() {
            let child = [&at[..], std::slice::from_ref(name)].concat();
            let is_module = self.modules.contains_key(&child);
            let import = self.modules.get(&at).and_then(|module| module.imports.get(name));
            // `use log::log` does not make the crate `log` stand for itself.
            let import = import.filter(|import| is_module || import[0] != *name);
            at = match (name.as_str(), import) {
                ("crate", _) => vec![name.clone()],
                ("self", _) => at,
                ("super", _) => at[..at.len() - 1].to_vec(),
                // A module and a function may share a name, and only the module has members.
                _ if is_module && index + 1 < path.len() => child,
                (_, Some(import)) => self.resolve(&at, import),
                _ if index == 0 && !is_module => return path.to_vec(),
                _ => child,
            };
        }
        at
    }
}

fn shortest_circle<'f>(
    graph: &BTreeMap<&'f str, BTreeSet<&'f str>>,
    start: &'f str,
) -> Option<Vec<&'f str>> {
    let (mut routes, mut seen) = (VecDeque::from([vec![start]]), BTreeSet::new());
    while let Some(route) = routes.pop_front() {
        for &next in graph.get(route[route.len() - 1]).into_iter().flatten() {
            let longer = [&route[..], &[next]].concat();
            if next == start {
                return Some(longer);
            }
            if seen.insert(next) {
                routes.push_back(longer);
            }
        }
    }
    None
}

struct Reader<'a> {
    folder: &'a Path,
    /// The module that is being read.
    at: Names,
    modules: BTreeMap<Names, Module>,
}

impl Reader<'_> {
    fn module(&mut self) -> &mut Module {
        self.modules.entry(self.at.clone()).or_default()
    }

    fn read_file(&mut self, file: String) {
        let text = fs::read_to_string(self.folder.join(&file)).expect(&file);
        let parsed = syn::parse_file(&text).expect(&file);
        self.module().file = file;
        self.visit_file(&parsed);
    }

    fn read_use(&mut self, tree: &UseTree, mut path: Names) {
        let (name, alias) = match tree {
            UseTree::Path(step) => {
                path.push(step.ident.to_string());
                return self.read_use(&step.tree, path);
            }
            UseTree::Group(group) => {
                return group.items.iter().for_each(|tree| self.read_use(tree, path.clone()));
            }
            UseTree::Name(leaf) => (leaf.ident.to_string(), None),
            UseTree::Rename(leaf) => (leaf.ident.to_string(), Some(leaf.rename.to_string())),
            // It counts as an item of its module.
            UseTree::Glob(_) => ("*".into(), Some("_".into())),
        };
        if name != "self" {
            path.push(name);
        }
        let alias = alias.unwrap_or_else(|| path[path.len() - 1].clone());
        self.module().imports.insert(alias, path.clone());
        self.module().paths.insert(path);
    }

    /// One name alone is a local one, or comes from a `use`.
    fn add_path(&mut self, path: Names) {
        if path.len() > 1 {
            self.module().paths.insert(path);
        }
    }
}

impl Visit<'_> for Reader<'_> {
    fn visit_item(&mut self, item: &syn::Item) {
        let attributes = match item {
            syn::Item::Const(item) => &item.attrs[..],
            syn::Item::Fn(item) => &item.attrs,
            syn::Item::Impl(item) => &item.attrs,
            syn::Item::Mod(item) => &item.attrs,
            syn::Item::Use(item) => &item.attrs,
            _ => &[],
        };
        if !is_for_tests(attributes) {
            visit::visit_item(self, item);
        }
    }

    fn visit_impl_item_fn(&mut self, method: &syn::ImplItemFn) {
        if !is_for_tests(&method.attrs) {
            visit::visit_impl_item_fn(self, method);
        }
    }

    fn visit_item_mod(&mut self, item: &syn::ItemMod) {
        let outer_file = self.module().file.clone();
        self.at.push(item.ident.to_string());
        let stem = self.at[1..].join("/");
        if item.content.is_some() {
            self.module().file = outer_file;
            visit::visit_item_mod(self, item);
        } else if self.folder.join(&stem).join("mod.rs").exists() {
            self.read_file(format!("{stem}/mod.rs"));
        } else {
            self.read_file(format!("{stem}.rs"));
        }
        self.at.pop();
    }

    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.read_use(&item.tree, Names::new());
    }

    fn visit_path(&mut self, path: &syn::Path) {
        self.add_path(path.segments.iter().map(|segment| segment.ident.to_string()).collect());
        visit::visit_path(self, path);
    }

    /// The arguments of a macro or an attribute, where a path is names with `::` between them.
    fn visit_token_stream(&mut self, tokens: &TokenStream) {
        let (mut path, mut colons) = (Names::new(), 0);
        for token in tokens.clone() {
            if matches!(&token, TokenTree::Punct(mark) if mark.as_char() == ':') {
                colons += 1;
                continue;
            }
            if colons != 2 || !matches!(token, TokenTree::Ident(_)) {
                self.add_path(std::mem::take(&mut path));
            }
            match token {
                TokenTree::Ident(name) => path.push(name.to_string()),
                TokenTree::Group(group) => self.visit_token_stream(&group.stream()),
                _ => {}
            }
            colons = 0;
        }
        self.add_path(path);
    }
}

fn is_for_tests(attributes: &[syn::Attribute]) -> bool {
    let mut lists = attributes.iter().filter_map(|attribute| attribute.meta.require_list().ok());
    lists.any(|list| list.path.is_ident("cfg") && list.tokens.to_string() == "test")
}
