//! When an apply may start.

use cronexpr::Crontab;
use jiff::{SignedDuration, Timestamp};

use crate::crd::ApplyWindow;

#[derive(Clone, Debug, Default)]
pub struct Windows(Vec<(Crontab, SignedDuration)>);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Window {
    Open,
    /// With the next opening, if any schedule has one.
    Closed(Option<Timestamp>),
}

impl Windows {
    pub fn parse(windows: &[ApplyWindow]) -> Result<Self, String> {
        let parsed = windows.iter().enumerate().map(|(index, window)| {
            let ApplyWindow { schedule, duration, time_zone } = window;
            let crontab = cronexpr::parse_crontab(&format!("{schedule} {time_zone}")).map_err(|e| {
                let cause = e.to_string();
                let cause = cause.lines().last().unwrap_or_default().trim_start_matches([' ', '^']);
                format!("applyWindows[{index}] needs a five-field cron schedule and an IANA time zone: {cause}")
            })?;
            Ok((crontab, duration.0))
        });
        parsed.collect::<Result<_, _>>().map(Self)
    }

    pub fn at(&self, now: Timestamp) -> Window {
        match self.current_or_next(now).map(|(opening, _)| opening).min() {
            None if self.0.is_empty() => Window::Open,
            Some(opening) if opening <= now => Window::Open,
            next => Window::Closed(next),
        }
    }

    /// When the windows that are open now have all closed. Another may have opened by then.
    pub fn closes_at(&self, now: Timestamp) -> Option<Timestamp> {
        let open = self.current_or_next(now).filter(|(opening, _)| *opening <= now);
        open.filter_map(|(opening, duration)| opening.checked_add(duration).ok()).max()
    }

    /// For each schedule, its first opening after `now - duration`. That is either past, and so
    /// still open, or the next.
    fn current_or_next(&self, now: Timestamp) -> impl Iterator<Item = (Timestamp, SignedDuration)> {
        self.0.iter().filter_map(move |(crontab, duration)| {
            let opening = crontab.find_next(now.checked_sub(*duration).ok()?).ok()?;
            Some((opening.timestamp(), *duration))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::crd::Interval;

    fn windows(schedule: &str, time_zone: &str) -> Result<Windows, String> {
        let duration = Interval(SignedDuration::from_hours(2));
        Windows::parse(&[ApplyWindow {
            schedule: schedule.into(),
            duration,
            time_zone: time_zone.into(),
        }])
    }

    #[test]
    fn a_window_is_open_from_its_start_until_just_before_its_end_in_its_zone() {
        let windows = windows("0 9 * * MON-FRI", "Europe/Berlin").unwrap();
        let time = |text: &str| text.parse::<Timestamp>().unwrap();
        let closed_until = |text| Window::Closed(Some(time(text)));
        assert_eq!(windows.at(time("2026-10-23T06:59:59Z")), closed_until("2026-10-23T07:00:00Z"));
        assert_eq!(windows.at(time("2026-10-23T07:00:00Z")), Window::Open);
        assert_eq!(windows.at(time("2026-10-23T08:59:59.5Z")), Window::Open);
        assert_eq!(
            windows.closes_at(time("2026-10-23T08:00:00Z")),
            Some(time("2026-10-23T09:00:00Z"))
        );
        // Over the weekend, summer time ends.
        assert_eq!(windows.at(time("2026-10-23T09:00:00Z")), closed_until("2026-10-26T08:00:00Z"));
    }

    #[test]
    fn no_window_means_always_and_a_date_that_never_comes_means_never() {
        assert_eq!(Windows::default().at(Timestamp::UNIX_EPOCH), Window::Open);
        let never = windows("0 0 31 2 *", "UTC").unwrap();
        assert_eq!(never.at(Timestamp::UNIX_EPOCH), Window::Closed(None));
    }

    #[test]
    fn a_bad_schedule_or_zone_names_its_window() {
        assert!(windows("0 25 * * *", "UTC").unwrap_err().starts_with("applyWindows[0]"));
        assert!(windows("0 9 * * *", "Europe/Nowhere").unwrap_err().starts_with("applyWindows[0]"));
    }
}
