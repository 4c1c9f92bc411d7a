/// The items whose ids are in `only`, or the default ones if it is empty. An unknown id ends the
/// program as wrong usage.
pub fn select<'a, T>(
    items: &'a [T],
    only: &[String],
    id: fn(&T) -> &str,
    by_default: fn(&T) -> bool,
) -> Vec<&'a T> {
    let ids: Vec<&str> = items.iter().map(id).collect();
    if let Some(unknown) = only.iter().find(|wanted| !ids.contains(&wanted.as_str())) {
        let message = format!("--only names '{unknown}', but the ids are: {}\n", ids.join(", "));
        clap::Error::raw(clap::error::ErrorKind::InvalidValue, message).exit();
    }
    let wanted = |item: &&T| {
        if only.is_empty() { by_default(item) } else { only.iter().any(|name| name == id(item)) }
    };
    items.iter().filter(wanted).collect()
}
