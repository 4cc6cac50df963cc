//! How much memory the host has left. Linux grants any request, and ends the process once it uses too much.

/// In bytes, on the machine and within the limit that a batch system or a container has set. It is known only on Linux.
pub(super) fn available() -> Option<u64> {
    let read = |path: &str| std::fs::read_to_string(path).unwrap_or_default();
    let entry = |text: &str, name: &str| {
        text.lines().find_map(|line| line.strip_prefix(name)?.split_whitespace().next()?.parse::<u64>().ok())
    };
    let (machine, groups) = (read("/proc/meminfo"), read("/proc/self/cgroup"));
    let on_machine = 1024 * (entry(&machine, "MemAvailable:")? + entry(&machine, "SwapFree:")?);
    let own = std::path::Path::new(groups.lines().find_map(|line| line.strip_prefix("0::")).unwrap_or("/"));
    let left_in = |group: &std::path::Path| {
        let file = |name: &str| read(&format!("/sys/fs/cgroup{}/memory.{name}", group.display()));
        Some(entry(&file("max"), "")?.saturating_sub(entry(&file("stat"), "anon ")?))
    };
    Some(own.ancestors().filter_map(left_in).fold(on_machine, u64::min))
}
