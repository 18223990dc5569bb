use shiponce_protocol::LineKind;

use super::*;

fn log_of<T: ToString>(texts: impl IntoIterator<Item = T>) -> LogView {
    let line = |(text, number): (T, u64)| LogLine {
        number,
        at: 0,
        kind: LineKind::Output,
        text: text.to_string(),
    };
    let lines: Vec<LogLine> = texts.into_iter().zip(1..).map(line).collect();
    let read =
        move |after, limit| Ok(lines.iter().skip(after as usize).take(limit).cloned().collect());
    LogView { read: Box::new(read) }
}

fn colours(row: &Row) -> Vec<(&str, Option<Colour>)> {
    let colour = |span: &Span| span.style.and_then(|style| style.colour);
    row.spans.iter().map(|span| (span.text.as_str(), colour(span))).collect()
}

#[test]
fn a_line_shows_what_a_terminal_would_leave_on_it() {
    for (printed, shown) in [
        ("10%\r50%\r100%", "100%"),
        ("finished\r", "finished"),
        ("a long bar\r\x1b[Kok", "ok"),
        ("a long bar\x1b[2K\x1b[1Gok", "ok"),
        ("|\x08/\x08-", "-"),
        ("\x1b]8;;http://site.test\x1b\\link\x1b]8;;\x1b\\", "link"),
        ("\x1b[?25l\x1b[32m構築\x1b[0m\t✓\x07", "構築\t✓"),
        ("\x1b[65535Cnear", "near"),
        ("cut off \x1b[3", "cut off "),
    ] {
        assert_eq!(plain_text(printed), shown, "{printed:?}");
    }
}

#[test]
fn every_way_to_name_a_colour_lands_in_the_palette() {
    use Colour::*;
    let printed =
        "\x1b[31ma\x1b[92mb\x1b[38;5;21mc\x1b[38;2;255;220;0;1md\x1b[38:2::0:200:200me\x1b[97mf";
    let rows = log_of([printed]).rows(0, 1, "").unwrap();
    let expected = [Some(Red), Some(Green), Some(Blue), Some(Yellow), Some(Cyan), None];
    assert_eq!(
        colours(&rows[0]),
        ["a", "b", "c", "d", "e", "f"].into_iter().zip(expected).collect::<Vec<_>>()
    );
    assert!(rows[0].spans[3].style.unwrap().bold);
}

#[test]
fn a_line_looks_the_same_in_whichever_range_it_is_read() {
    let log = log_of((1..100).map(|number| if number == 20 { "\x1b[31mred" } else { "more" }));
    let all = log.rows(0, 100, "").unwrap();
    assert_eq!(colours(&all[20]), [("more", Some(Colour::Red))]);
    for after in 0..95 {
        assert_eq!(log.rows(after, 5, "").unwrap(), all[after as usize..][..5]);
    }
}

#[test]
fn search_is_literal_and_sees_through_colours_and_letter_case() {
    let log = log_of(["ÜBER (a.b)", "über (axb)", "ü\x1b[1mber (a.b)\x1b[0m!"]);
    let matches = log.search("über (a.b)", 0).unwrap();
    assert_eq!(matches, Matches { lines: vec![1, 3], total: 2, searched: 3 });
    assert_eq!(log.search("über (a.b)", 1).unwrap().lines, [3]);
    let row = &log.rows(2, 1, "über").unwrap()[0];
    let marks: Vec<_> = row.spans.iter().map(|span| (span.text.as_str(), span.found)).collect();
    assert_eq!(marks, [("ü", true), ("ber", true), (" (a.b)", false), ("!", false)]);
}

#[test]
fn search_counts_matches_beyond_those_that_it_lists() {
    let matches = log_of(0..12_000).search("", 0).unwrap();
    assert_eq!(matches.total, 0);
    let matches = log_of(vec!["tick"; 12_000]).search("tick", 0).unwrap();
    assert_eq!((matches.lines.len(), matches.total), (LISTED_MATCHES, 12_000));
}

#[test]
fn a_megabyte_line_is_cut_for_drawing_around_its_match_and_exported_whole() {
    let long = format!("{}needle{}", "語".repeat(200_000), "語".repeat(200_000));
    let log = log_of([&long]);
    for query in ["", "needle"] {
        let row = log.rows(0, 1, query).unwrap().remove(0);
        let drawn: usize = row.spans.iter().map(|span| span.text.len()).sum();
        assert!(drawn <= 2000);
        assert_eq!(row.cut.0 + drawn + row.cut.1, long.len());
        assert_eq!(row.spans.iter().any(|span| span.found), !query.is_empty());
    }
    let mut exported = Vec::new();
    log.export(1, u64::MAX, &mut exported).unwrap();
    assert_eq!(exported, format!("{long}\n").into_bytes());
}

#[test]
fn export_gives_the_chosen_lines_as_plain_text() {
    let mut exported = Vec::new();
    log_of(["one", "\x1b[31mtwo", "1%\rthree", "four"]).export(2, 3, &mut exported).unwrap();
    assert_eq!(exported, b"two\nthree\n");
}

#[test]
fn the_first_error_is_a_report_and_not_a_mere_mention() {
    let mentions = [
        "dist/error.html  1 kB",
        "error.js",
        "Found 0 errors",
        "Compiling thiserror v2",
        "use error_chain",
    ];
    assert_eq!(log_of(mentions).first_error().unwrap(), None);
    for report in [
        "\x1b[31merror\x1b[0m[E0308]: mismatched types",
        "src/main.ts(3,7): error TS2322: Type 'string' is not a number",
        "✘ [ERROR] Could not resolve \"left-pad\"",
        "error during build:",
        "npm error Missing script: \"build\"",
        "ReferenceError: site is not defined",
        "sh: 1: hugo: not found",
    ] {
        let log = log_of(mentions.into_iter().chain([report, "error: a later one"]));
        assert_eq!(log.first_error().unwrap(), Some(6), "{report}");
    }
}

#[test]
fn a_failure_shows_the_lines_around_its_error_or_else_the_last() {
    let numbers = |log: LogView| -> Vec<u64> {
        log.failure_excerpt(50).unwrap().iter().map(|row| row.number).collect()
    };
    let with_error = (1..=50).map(|number| if number == 10 { "error: no" } else { "fine" });
    assert_eq!(numbers(log_of(with_error)), [9, 10, 11, 12, 13, 14]);
    assert_eq!(numbers(log_of(1..=50)), [45, 46, 47, 48, 49, 50]);
}
