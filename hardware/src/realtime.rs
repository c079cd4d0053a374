//! Whether this machine can keep the arm's 1 kHz.

/// Fails, with the remedy, unless the kernel is real-time.
pub fn check_kernel() -> Result<(), String> {
    // Mainline PREEMPT_RT, from 6.12 on, lacks the file that franka-rs looks for, and says so only
    // in its version.
    let version = std::fs::read_to_string("/proc/sys/kernel/version").unwrap_or_default();
    if franka::realtime::has_realtime_kernel() || names_realtime(&version) {
        Ok(())
    } else {
        Err("not real-time; install a PREEMPT_RT kernel, and boot it".into())
    }
}

/// Gives the calling thread the highest priority, which its later children inherit.
pub fn raise_priority() -> Result<(), String> {
    let refusal = "may not be raised; add `USER - rtprio 99` to /etc/security/limits.conf, and \
                   log in again";
    franka::realtime::set_current_thread_to_highest_scheduler_priority().map_err(|_| refusal.into())
}

/// Tells whether `version`, as `uname -v` prints it, is that of a real-time kernel.
fn names_realtime(version: &str) -> bool {
    version.split_whitespace().any(|word| word == "PREEMPT_RT")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mainline_realtime_kernel_is_told_from_a_merely_preemptible_one() {
        assert!(names_realtime("#1 SMP PREEMPT_RT Debian 6.12.38-1 (2025-07-16)\n"));
        assert!(!names_realtime("#1 SMP PREEMPT_DYNAMIC Debian 6.12.38-1 (2025-07-16)\n"));
    }
}
