-- A database of release 0.1.0, which stored the placeholders in connection/a's settings as data.
-- Never edit it: it stands for what users have stored.
PRAGMA foreign_keys = OFF;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE environments ( row INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, name TEXT NOT NULL UNIQUE, stage TEXT NOT NULL, tier TEXT NOT NULL, revision INTEGER NOT NULL DEFAULT 0, stamp TEXT NOT NULL DEFAULT '' ) STRICT;
INSERT INTO "environments" VALUES(1,'env_01mbgne32wghp716jg5ewnp20f','first','production','unlimited',2,'rev_01mbgne42s8m25gykkbfrab2gx');
CREATE TABLE keys ( hash BLOB PRIMARY KEY, id TEXT NOT NULL UNIQUE, environment INTEGER NOT NULL REFERENCES environments, permissions TEXT NOT NULL, bootstrap INTEGER NOT NULL, created_at INTEGER NOT NULL, revoked_at INTEGER ) STRICT, WITHOUT ROWID;
INSERT INTO "keys" VALUES(X'F8B993894A60848C17783732A569AAAD15C9F09E0F4903A7384BAB1B72F6186F','key_01mbgne32xtj659a07x549w3pz',1,'[]',1,1799076908125,NULL);
CREATE TABLE log ( environment INTEGER NOT NULL REFERENCES environments, sequence INTEGER NOT NULL, entry TEXT NOT NULL, PRIMARY KEY (environment, sequence) ) STRICT, WITHOUT ROWID;
INSERT INTO "log" VALUES(1,1,'{"id":"log_01mbgne427s898yp8jh3ynb0jg","type":"config_plan.created","created_at":"2027-01-04T15:35:09.127475906Z","key_id":"key_01mbgne32xtj659a07x549w3pz","plan_id":"cfgp_01mbgne427jtyx43hd6pk7sfvq","kinds":["connection"],"prune":false,"summary":{"create":1,"update":0,"delete":0,"no_op":0}}');
INSERT INTO "log" VALUES(1,2,'{"id":"log_01mbgne42r2nv0ch10bw63rdmj","type":"config_plan.applied","secrets_written":0,"created_at":"2027-01-04T15:35:09.144999686Z","key_id":"key_01mbgne32xtj659a07x549w3pz","plan_id":"cfgp_01mbgne427jtyx43hd6pk7sfvq","kinds":["connection"],"prune":false,"summary":{"create":1,"update":0,"delete":0,"no_op":0}}');
CREATE TABLE plan_bodies ( row INTEGER PRIMARY KEY, json BLOB NOT NULL ) STRICT;
INSERT INTO "plan_bodies" VALUES(1,X'7B227072756E65223A66616C73652C226B696E6473223A5B22636F6E6E656374696F6E225D2C2273756D6D617279223A7B22637265617465223A312C22757064617465223A302C2264656C657465223A302C226E6F5F6F70223A307D2C226368616E676573223A5B7B226B696E64223A22636F6E6E656374696F6E222C226B6579223A2261222C22616374696F6E223A22637265617465222C226F626A6563745F76657273696F6E223A6E756C6C2C2272657175697265735F736563726574223A66616C73652C226669656C6473223A5B5D2C2273706563223A7B22636C69656E745F736563726574223A6E756C6C2C22646973706C61795F6E616D65223A6E756C6C2C226E616D65223A224E222C2273657474696E6773223A7B227369676E657273223A5B7B227365637265745F726566223A7B226E616D65223A225349474E4552222C22736F75726365223A22656E76227D7D5D2C22736D7470223A7B2270696E223A7B227365637265745F726566223A7B226E616D65223A2250494E222C22736F75726365223A22656E76227D7D7D7D2C22737461747573223A22616374697665222C227374726174656779223A2273222C2274797065223A22736F6369616C227D7D5D2C227761726E696E6773223A5B5D7D');
CREATE TABLE plans ( id TEXT PRIMARY KEY, environment INTEGER NOT NULL REFERENCES environments, kinds TEXT NOT NULL, body INTEGER NOT NULL, bytes INTEGER NOT NULL, created_at INTEGER NOT NULL, expires_at INTEGER NOT NULL, applied_at INTEGER ) STRICT, WITHOUT ROWID;
INSERT INTO "plans" VALUES('cfgp_01mbgne427jtyx43hd6pk7sfvq',1,'["connection"]',1,470,1799076909127,1799080510000,1799076909144);
CREATE TABLE resources ( environment INTEGER NOT NULL REFERENCES environments, kind TEXT NOT NULL, key TEXT NOT NULL, version INTEGER NOT NULL, spec TEXT, PRIMARY KEY (environment, kind, key) ) STRICT;
INSERT INTO "resources" VALUES(1,'environment_settings','default',1,'{"default_locale":"en","display_name":null,"session_lifetime_seconds":86400,"support_url":null,"supported_locales":["en"]}');
INSERT INTO "resources" VALUES(1,'identity_settings','default',1,'{"default_connection":null,"mfa_policy":"optional","password_min_length":12,"signup_enabled":true}');
INSERT INTO "resources" VALUES(1,'branding','default',1,'{"favicon_url":null,"logo_url":null,"primary_color":null}');
INSERT INTO "resources" VALUES(1,'connection','a',1,'{"client_secret":null,"display_name":null,"name":"N","settings":{"signers":[{"secret_ref":{"name":"SIGNER","source":"env"}}],"smtp":{"pin":{"secret_ref":{"name":"PIN","source":"env"}}}},"status":"active","strategy":"s","type":"social"}');
CREATE TABLE secrets ( place TEXT PRIMARY KEY, sealed BLOB NOT NULL ) STRICT;
CREATE TABLE unmanaged_applications ( environment INTEGER NOT NULL REFERENCES environments, key TEXT NOT NULL, PRIMARY KEY (environment, key) ) STRICT, WITHOUT ROWID;
CREATE INDEX plans_by_expiry ON plans (environment, expires_at);
CREATE TRIGGER delete_plan_body AFTER DELETE ON plans BEGIN DELETE FROM plan_bodies WHERE row = old.body; END;
COMMIT;
