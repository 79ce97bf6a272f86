//! Line charts. Users' text is kept to the legend, which is HTML.

use anyhow::Result;
use maud::{Html, html};
use plotters::prelude::*;
use thermoscope_vision::class_colour;

use super::tag;

/// How many lines can be told apart by colour.
pub(super) const COLOURS: usize = 6;

/// A line of few points has them marked.
const FEW: usize = 40;

pub(super) struct Line<'a> {
    pub name: &'a str,
    /// The class whose colour it has.
    pub colour: usize,
    pub points: Vec<(f64, f64)>,
}

/// One axis, from 0 to `end`.
pub(super) struct Axis {
    pub name: &'static str,
    pub end: f64,
    pub label: fn(&f64) -> String,
}

impl Axis {
    pub fn percent(name: &'static str) -> Self {
        Self {
            name,
            end: 1.0,
            label: |share| format!("{:.0}", 100.0 * share),
        }
    }

    /// Just long enough for `lines`.
    pub fn fitting(name: &'static str, lines: &[Line]) -> Self {
        let values = lines.iter().flat_map(|line| &line.points);
        Self {
            name,
            end: 1.05 * values.map(|point| point.1).fold(1e-6, f64::max),
            label: |value| (*value as f32).to_string(),
        }
    }

    pub fn steps(steps: u64) -> Self {
        Self {
            name: "step",
            end: steps.max(1) as f64,
            label: |step| {
                if step.fract() == 0.0 {
                    step.to_string()
                } else {
                    String::new()
                }
            },
        }
    }
}

pub(super) fn chart(title: &str, [x, y]: [Axis; 2], lines: &[Line]) -> Result<Html> {
    let mut svg = String::new();
    {
        let area = SVGBackend::with_string(&mut svg, (520, 300)).into_drawing_area();
        let mut chart = ChartBuilder::on(&area)
            .margin(10)
            .margin_right(24)
            .x_label_area_size(40)
            .y_label_area_size(60)
            .build_cartesian_2d(0.0..x.end, 0.0..y.end)?;
        // A faint grey suits both the light page and the dark; the style sheet colours the text.
        let grey = RGBColor(128, 128, 128);
        chart
            .configure_mesh()
            .max_light_lines(0)
            .bold_line_style(grey.mix(0.2))
            .axis_style(grey.mix(0.6))
            .label_style(("sans-serif", 15))
            .x_labels(6)
            .y_labels(6)
            .x_desc(x.name)
            .y_desc(y.name)
            .x_label_formatter(&x.label)
            .y_label_formatter(&y.label)
            .draw()?;
        for line in lines {
            let [red, green, blue] = class_colour(line.colour);
            let style = RGBColor(red, green, blue).filled().stroke_width(2);
            let series = LineSeries::new(line.points.iter().copied(), style);
            chart.draw_series(series.point_size(if line.points.len() <= FEW { 3 } else { 0 }))?;
        }
        area.present()?;
    }
    Ok(html! {
        figure.chart {
            figcaption { (title) }
            (Html::from_already_escaped(svg))
            p.legend { @for line in lines { (tag(line.colour, line.name)) } }
        }
    })
}
