# shellcheck shell=sh disable=SC2154 # the caller sets $logs
# Runs, times and counts the stages of scripts/test. Each leaves a log and its counts in $logs.

SKIPPED=77

begin_stages() {
    started=$(date +%s)
    rm -rf "$logs" && mkdir -p "$logs"
}

# Ends the calling stage as skipped.
skip() {
    echo "SKIPPED $*"
    exit $SKIPPED
}

# counts STATUS LOG: "PASSED FAILED SKIPPED", from the log's last line if that has them, else from
# the status alone. A stage that fails always counts a failure.
counts() {
    tail -n 1 "$2" | awk -v status="$1" -v skip_status=$SKIPPED '
        /^[0-9]+ (passed|failed|skipped|errors?)/ {
            counted = 1
            for (i = 2; i <= NF; i++) {
                if ($i ~ /^passed/) passed += $(i - 1)
                if ($i ~ /^(failed|error|xpassed)/) failed += $(i - 1)
                if ($i ~ /^(skipped|xfailed)/) skipped += $(i - 1)
            }
        }
        END {
            if (status == skip_status) skipped = 1
            else if (status != 0 && !failed) failed = 1
            else if (status == 0 && !counted) passed = 1
            else if (passed + failed + skipped == 0) skipped = 1
            print passed + 0, failed + 0, skipped + 0
        }'
}

# The seconds of processor time in what the `times` command printed.
cpu_seconds() {
    awk -F '[ms ]+' '{ sum += 60 * ($1 + $3) + $2 + $4 } END { printf "%.0f", sum }' "$1"
}

# stage NAME COMMAND...: runs COMMAND and prints a line about it. False if it failed.
stage() (
    name=$1 log=$logs/$1.log begun=$(date +%s)
    shift
    ("$@") >"$log" 2>&1 </dev/null
    counts $? "$log" >"$logs/$name.counts"
    times >"$logs/$name.times"

    read -r passed failed skipped <"$logs/$name.counts"
    verdict=ok
    [ "$passed" -gt 0 ] || verdict=SKIPPED
    [ "$failed" -eq 0 ] || verdict=FAILED
    printf '%-7s %-19s %4d passed %3d failed %3d skipped %4d s, %3d s of CPU\n' "$verdict" "$name" \
        "$passed" "$failed" "$skipped" $(($(date +%s) - begun)) "$(cpu_seconds "$logs/$name.times")"
    sed -En 's/\.py:[0-9]+:/.py:/; s/^SKIPPED (\[[0-9]+\] )?/        skipped: /p' "$log" | uniq
    [ "$failed" -eq 0 ]
)

# leave_out NAME REASON: counts a stage that was not run as skipped.
leave_out() {
    echo 0 0 1 >"$logs/$1.counts"
    printf '%-7s %-19s %s\n' SKIPPED "$1" "$2"
}

# Shows why stages failed, then the totals. False if any did.
end_stages() {
    for file in "$logs"/*.counts; do
        read -r _ failed _ <"$file"
        [ "$failed" -gt 0 ] || continue
        printf '\n===== the end of %s\n' "${file%.counts}.log"
        tail -n 200 "${file%.counts}.log"
    done
    printf '\n%d s in all; the logs are in %s\n' $(($(date +%s) - started)) "$logs"
    awk '{ passed += $1; failed += $2; skipped += $3 }
        END {
            printf "%d passed, %d failed, %d skipped\n", passed, failed, skipped
            exit failed > 0
        }' "$logs"/*.counts
}
