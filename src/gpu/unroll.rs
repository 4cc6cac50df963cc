//! Writing out the turns of a loop. An array stays in registers only if every index into it is a constant, and drivers differ in which
//! loops they unroll.

/// A source in which each loop of the form `for (var i = FIRST; i < END; i++) { // unrolled` is a block for each turn. A bound is a
/// sum of numbers, `constants` and the counters of such loops around it. The loop ends at the next line with its own indentation.
pub(crate) fn unrolled(source: &str, constants: &[(&str, usize)]) -> String {
    let mut text = String::new();
    write_lines(&source.lines().collect::<Vec<_>>(), constants, &mut text);
    text
}

fn write_lines(mut lines: &[&str], known: &[(&str, usize)], text: &mut String) {
    let indentation = |line: &str| line.len() - line.trim_start().len();
    while let Some(line) = lines.split_off_first() {
        let Some((counter, turns)) = header(line, known) else {
            text.extend([line, "\n"]);
            continue;
        };
        let length =
            lines.iter().take_while(|next| next.is_empty() || indentation(next) > indentation(line)).count();
        for turn in turns {
            text.push_str(&format!("{{ const {counter} = {turn}u;\n"));
            write_lines(&lines[..length], &[&[(counter, turn)], known].concat(), text);
            text.push_str("}\n");
        }
        lines = &lines[lines.len().min(length + 1)..];
    }
}

/// A loop that is not understood stays a loop, which means the same.
fn header<'a>(line: &'a str, known: &[(&str, usize)]) -> Option<(&'a str, std::ops::Range<usize>)> {
    let mut clauses = line.trim().strip_prefix("for (var ")?.strip_suffix("++) { // unrolled")?.split("; ");
    let ((counter, first), (_, end)) =
        (clauses.next()?.split_once(" = ")?, clauses.next()?.split_once(" < ")?);
    let value = |word: &str| {
        known
            .iter()
            .find(|(name, _)| *name == word)
            .map(|&(_, value)| value)
            .or_else(|| word.strip_suffix('u')?.parse().ok())
    };
    let sum = |terms: &str| terms.split(" + ").map(value).sum::<Option<usize>>();
    Some((counter, sum(first)?..sum(end)?))
}

#[test]
fn an_inner_loop_may_depend_on_an_outer_one() {
    let source = "for (var l = 1u; l < N + 1u; l++) { // unrolled\n    for (var m = 0u; m < l; m++) { // unrolled\n        f();\n    }\n}\ng();";
    let expected = "{ const l = 1u; { const m = 0u; f(); } } { const l = 2u; { const m = 0u; f(); } { const m = 1u; f(); } } g();";
    assert!(unrolled(source, &[("N", 2)]).split_whitespace().eq(expected.split(' ')));
}
