//! A bar chart in SVG.

use std::fmt::{self, Write};

use crate::report::figure;

const WIDTH: usize = 760;
const LABEL_WIDTH: usize = 90;
const LONGEST_BAR: f64 = 580.0;
const LINE: usize = 22;
const COLORS: [&str; 3] = ["#0969da", "#bc4c00", "#8c959f"];

/// Bars under one heading, each with its name and value.
pub struct Group {
    pub heading: String,
    pub bars: Vec<(&'static str, f64)>,
}

/// All groups share one linear scale that starts at zero.
pub fn bars(title: &str, unit: &str, groups: &[Group]) -> Result<String, fmt::Error> {
    let largest = groups.iter().flat_map(|group| &group.bars).map(|(_, value)| *value).fold(f64::EPSILON, f64::max);
    let height = LINE * (2 + groups.iter().map(|group| group.bars.len() + 2).sum::<usize>());
    let mut svg = String::new();
    writeln!(svg, r#"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" role="img">"#)?;
    writeln!(svg, r##"<title>{title}</title><rect width="100%" height="100%" fill="#fff"/>"##)?;
    writeln!(svg, r##"<g font-family="sans-serif" font-size="13" fill="#1f2328">"##)?;
    writeln!(svg, r#"<text x="12" y="{LINE}" font-size="15" font-weight="bold">{title}</text>"#)?;
    let mut y = LINE;
    for group in groups {
        y += 2 * LINE;
        writeln!(svg, r#"<text x="12" y="{y}" font-weight="bold">{}</text>"#, group.heading)?;
        for ((name, value), color) in group.bars.iter().zip(COLORS.iter().cycle()) {
            y += LINE;
            let (length, top) = (value / largest * LONGEST_BAR, y - 13);
            let end = LABEL_WIDTH as f64 + length + 6.0;
            writeln!(svg, r#"<text x="12" y="{y}">{name}</text>"#)?;
            writeln!(svg, r#"<rect x="{LABEL_WIDTH}" y="{top}" width="{length:.1}" height="16" fill="{color}"/>"#)?;
            writeln!(svg, r#"<text x="{end:.1}" y="{y}">{} {unit}</text>"#, figure(*value))?;
        }
    }
    writeln!(svg, "</g></svg>")?;
    Ok(svg)
}
