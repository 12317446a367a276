# Turns "PART SUBJECT MEASURE VALUE" lines, in ascending order of value, into the benchmark's tables.

{ values[$1, $2, $3, ++counts[$1, $2, $3]] = $4 }
$3 ~ /^key_._ms$/ && counts[$1, $2, $3] == 1 { keys[++key_count] = $3 }

function measured(part, subject, measure) { return (part, subject, measure) in counts }

function median(part, subject, measure,    n, low, high) {
    if (!measured(part, subject, measure))
        return 0
    n = counts[part, subject, measure]
    low = values[part, subject, measure, int((n + 1) / 2)]
    high = values[part, subject, measure, int(n / 2) + 1]
    return (low + high) / 2
}

# An estimate: the kernel says what BPF pins, but not a descriptor. The sizes are Linux 7.3's.
function pinned_kib(crowd, monitor) {
    return (1.8 * median(crowd, monitor, "perf_descriptors") + \
            4.4 * median(crowd, monitor, "proc_descriptors")) * 1000 / 1024 + \
           median(crowd, monitor, "bpf_kib")
}

function print_monitor(crowd, monitor,    n) {
    if (!measured(crowd, monitor, "refresh_ms"))
        return
    if (!monitor_rows++)
        printf "\n%-7s %-10s %14s %15s %7s %8s %14s %12s %11s %11s\n", "crowd", "monitor",
            "CPU ms/refresh", "least-most", "BPF ms", "period s", "first frame ms", "resident MiB",
            "descriptors", "~pinned KiB"
    n = counts[crowd, monitor, "refresh_ms"]
    printf "%-7s %-10s %14.2f %15s %7s %8.2f %14.0f %12.1f %11d %11.0f\n", crowd, monitor,
        median(crowd, monitor, "refresh_ms"),
        sprintf("%.1f-%.1f", values[crowd, monitor, "refresh_ms", 1],
                values[crowd, monitor, "refresh_ms", n]),
        measured(crowd, monitor, "bpf_ms") ? sprintf("%.2f", median(crowd, monitor, "bpf_ms")) : "",
        median(crowd, monitor, "period_s"), median(crowd, monitor, "first_frame_ms"),
        median(crowd, monitor, "resident_mib"), median(crowd, monitor, "descriptors"),
        pinned_kib(crowd, monitor)
}

function print_keys(    i) {
    printf "\nCPU ms per key, 4800:"
    for (i = 1; i in keys; i++)
        printf "  %s %.1f", substr(keys[i], 5, 1), median(4800, "pmutop", keys[i])
    print ""
}

function print_target(title, value, relation, limit, doubt,    met) {
    if (!target_rows++)
        printf "\n%-52s %8s %8s\n", "target", "measured", "limit"
    met = relation == "<" ? value < limit : value <= limit
    printf "%-52s %8.3f %2s %5.3g  %s\n", title, value, relation, limit,
        doubt ? doubt : met ? "met" : "missed"
}

function compare(title, crowd, ours, peer, measure, relation, limit, doubt) {
    if (measured(crowd, ours, measure) && measured(crowd, peer, measure))
        print_target(title ", " crowd ", against " peer,
            median(crowd, ours, measure) / median(crowd, peer, measure), relation, limit, doubt)
}

function compare_cpu(crowd, peer, limit) {
    compare("CPU per refresh", crowd, "pmutop", peer, "refresh_ms", "<=", limit)
}

# The figure means nothing unless each of the 240 waking processes held its six counters.
function compare_counting(peer, limit,    fewest) {
    fewest = values[4800, "pmutop+6", "perf_descriptors", 1]
    compare("CPU with six counters", 4800, "pmutop+6", peer, "refresh_ms", "<=", limit,
        fewest >= 240 * 6 ? "" : "missed: only " fewest " counters were open")
}

function print_system_wide_targets(    wide, added) {
    wide = "pmutop-a+6"
    compare("CPU with -a and six counters", 4800, wide, "top", "refresh_ms", "<=", 0.04)
    if (measured(4800, wide, "descriptors")) {
        print_target("Descriptors with -a, 4800", median(4800, wide, "descriptors"), "<=", 600)
        print_target("Pinned MiB with -a, maps included, 4800", pinned_kib(4800, wide) / 1024, "<=", 8)
    }
    added = median("ping-pong", "pmutop+6", "step_ns") - median("ping-pong", "nobody", "step_ns")
    if (measured("ping-pong", wide, "step_ns") && added > 0)
        print_target("Time added to a switch, -a against per process",
            (median("ping-pong", wide, "step_ns") - median("ping-pong", "nobody", "step_ns")) / added,
            "<=", 0.75)
}

function print_targets(    i) {
    compare_cpu(4800, "htop", 0.10)
    compare_cpu(4800, "top", 0.20)
    compare_counting("htop", 0.15)
    compare_counting("top", 0.125)
    print_system_wide_targets()
    compare_cpu(500, "top", 0.30)
    compare_cpu("190x50", "htop", 0.05)
    compare_cpu("190x50", "top", 0.50)
    for (i = 1; i in crowds; i++) {
        compare("First frame", crowds[i], "pmutop", "htop", "first_frame_ms", "<", 1)
        compare("First frame", crowds[i], "pmutop", "top", "first_frame_ms", "<", 1)
    }
    for (i = 1; i in crowds; i++) {
        compare("Resident memory, no history", crowds[i], "pmutop-past", "htop", "resident_mib", "<=", 1)
    }
    if (measured(4800, "pmutop", "key_ms"))
        print_target("CPU ms of the slowest sort or filter key, 4800",
            median(4800, "pmutop", "key_ms"), "<", 16)
    if (measured(500, "pmutop", "refresh_ms") && measured(4800, "pmutop", "refresh_ms"))
        print_target("CPU per refresh, 4800 against 500",
            median(4800, "pmutop", "refresh_ms") / median(500, "pmutop", "refresh_ms"), "<=", 10)
}

function step_cost(load, watcher,    cost) {
    cost = median(load, watcher, "step_ns")
    return sprintf("%.0f (%+.1f%%)", cost, 100 * cost / median(load, "nobody", "step_ns") - 100)
}

function print_watched(    i, watchers) {
    split("nobody pmutop+0 pmutop+2 perf+2 pmutop+6 pmutop-a+6 perf+6", watchers)
    printf "\n%-20s %24s %28s\n", "watcher + counters", "ns per pipe round trip",
        "ns per 1000 multiplications"
    for (i = 1; i in watchers; i++)
        if (measured("compute", watchers[i], "step_ns"))
            printf "%-20s %24s %28s\n", watchers[i], step_cost("ping-pong", watchers[i]),
                step_cost("compute", watchers[i])
}

END {
    split("500 4800 190x50", crowds)
    split("pmutop pmutop-past pmutop+6 pmutop-a+6 htop top btop", monitors)
    for (c = 1; c in crowds; c++)
        for (m = 1; m in monitors; m++)
            print_monitor(crowds[c], monitors[m])
    if (monitor_rows) {
        print "Pinned kernel memory is estimated: 1.8 KB a perf event, 4.4 KB an open /proc file."
        print "BPF ms is the kernel side's time in one period. The tasks that switch pay it, as they do the"
        print "switching of per-process counters, which has no clock: see the cost of a round trip."
        print "By default htop lists threads, and the others do not."
    }
    if (key_count)
        print_keys()
    print_targets()
    if (measured("compute", "nobody", "step_ns"))
        print_watched()
}
