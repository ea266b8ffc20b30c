//! Reads Prometheus' text format.

/// One scrape, or several joined, in which case the replicas' series add up.
#[derive(Debug, Clone)]
pub struct Metrics {
    /// The text as it was served.
    pub text: String,
}

impl Metrics {
    /// The sum of the series of `name` that have all of `labels`, or `None` if there is no such series.
    pub fn value(&self, name: &str, labels: &[(&str, &str)]) -> Option<f64> {
        self.series(name, labels).filter_map(|line| line.rsplit(' ').next()?.parse().ok()).reduce(|a: f64, b| a + b)
    }

    /// [`Metrics::value`] as a whole number, with zero for no series.
    #[expect(clippy::cast_possible_truncation, clippy::cast_sign_loss, reason = "counts are small whole numbers")]
    pub fn count(&self, name: &str, labels: &[(&str, &str)]) -> u64 {
        self.value(name, labels).unwrap_or_default() as u64
    }

    /// The lines of the series of `name` that have all of `labels`.
    pub fn series(&self, name: &str, labels: &[(&str, &str)]) -> impl Iterator<Item = &str> {
        let wanted: Vec<_> = labels.iter().map(|(label, value)| format!("{label}=\"{value}\"")).collect();
        self.text.lines().filter(move |line| {
            let mut parts = line.split(['{', ',', '}', ' ']);
            parts.next() == Some(name) && wanted.iter().all(|pair| parts.clone().any(|part| part == pair))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn series_are_matched_by_whole_names_and_whole_labels() {
        let text = "# HELP hits 9\nhits{a=\"x\",b=\"y\"} 1\nhits{a=\"x\",b=\"z\"} 2\nhits{aa=\"x\"} 4\nhits_sum 8\n";
        let metrics = Metrics { text: text.to_owned() };
        assert_eq!(metrics.count("hits", &[]), 7);
        assert_eq!(metrics.count("hits", &[("a", "x")]), 3);
        assert_eq!(metrics.count("hits", &[("b", "z"), ("a", "x")]), 2);
        assert_eq!(metrics.count("hits_sum", &[]), 8);
        assert_eq!(metrics.value("hits", &[("a", "y")]), None);
    }
}
