use std::path::Path;

/// Where the file at `path` first departs from `computed`. No tolerance is needed: every
/// experiment gives the same bits on every CPU.
pub fn difference(path: &Path, computed: &[u8]) -> Option<String> {
    let saved = match std::fs::read_to_string(path) {
        Ok(saved) => saved,
        Err(error) => return Some(format!("{}: {error}", path.display())),
    };
    let computed = String::from_utf8_lossy(computed);
    let mut saved = saved.lines();
    let mut computed = computed.lines();
    let pairs = std::iter::repeat_with(|| (saved.next(), computed.next()))
        .take_while(|pair| *pair != (None, None));
    let (index, (saved, computed)) =
        pairs.enumerate().find(|(_, (saved, computed))| saved != computed)?;
    let [saved, computed] = [saved, computed].map(|line| line.unwrap_or("(end of file)"));
    let line = index + 1;
    Some(format!("{}, line {line}:\n  saved:    {saved}\n  computed: {computed}", path.display()))
}
