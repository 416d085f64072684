# Run this with sh, where ssh reaches each node as root by its name, without a password.
# Run it again to resume. The plan follows the functions.
set -u
timeout=${WATTPACK_TIMEOUT:-3600}          # Seconds for each wave
poll_interval=${WATTPACK_POLL_INTERVAL:-5} # Seconds between status queries

TAB=$(printf '\t')
NEWLINE='
'
plan='' wave_count=0 move_count=0 nodes_to_empty='' errors=''

# add_move WAVE VMID SOURCE TARGET STATUS COMMAND: the guest has STATUS before and after the move.
add_move() {
    move_count=$((move_count + 1)) wave_count=$1
    plan="$plan$1$TAB$2$TAB$3$TAB$4$TAB$5$TAB$6$TAB$move_count$NEWLINE"
    eval "pid_$move_count='' phase_$move_count=idle"
}

# expect_empty NODE: NODE must hold no guest after the last wave.
expect_empty() {
    nodes_to_empty="$nodes_to_empty$1$NEWLINE"
}

add_error() {
    errors="$errors$1$NEWLINE"
}

# exit_on_errors SUMMARY
exit_on_errors() {
    [ -n "$errors" ] || return 0
    printf '%s%s\n' "$errors" "$1" >&2
    exit 1
}

# run_on NODE COMMAND
run_on() {
    ssh -n -o BatchMode=yes -o ConnectTimeout=10 -o ServerAliveInterval=15 -l root -- "$1" "$2"
}

# for_each_line LINES FUNCTION: calls FUNCTION with each line that is not empty.
for_each_line() {
    while IFS= read -r line; do
        [ -z "$line" ] || "$2" "$line"
    done <<EOF
$1
EOF
}

# for_each_move FUNCTION: calls FUNCTION with the move and its guest's state in variables.
for_each_move() {
    while IFS=$TAB read -r wave vmid source target expected_status command index \
        node status lock hastate; do
        [ -z "$wave" ] || "$1"
    done <<EOF
$moves
EOF
}

# Prints a row for each node and guest of /cluster/resources. Fails if the JSON is incomplete.
parse_resources() {
    tr -d '\n' | awk -v RS='}' -v OFS='\t' '
        function get_field(key,    value) {
            if (!match($0, "\"" key "\" *: *(\"[^\"]+\"|[0-9]+|true)")) return "-"
            value = substr($0, RSTART, RLENGTH)
            gsub(/^[^:]*: *|"/, "", value)
            return value
        }
        {
            is_complete = /^ *\] *$/
            type = get_field("type")
            if (type == "node") node_count++
            else if (type != "qemu" && type != "lxc") next
            else type = get_field("template") ~ /^(1|true)$/ ? "template" : "guest"
            print type, get_field("vmid"), get_field("node"), get_field("status"),
                get_field("lock"), get_field("hastate")
        }
        END { exit !(is_complete && node_count) }'
}

query_resources() {
    [ -z "$resources" ] || return 0
    json=$(run_on "$1" 'pvesh get /cluster/resources --output-format json') &&
        resources=$(printf '%s\n' "$json" | parse_resources) || resources=''
}

# Sets `resources` from the first node that answers, and `moves` to the plan joined with it.
read_cluster() {
    resources=''
    for_each_line "$query_nodes" query_resources
    [ -n "$resources" ] || { add_error 'No node returned /cluster/resources.'; return 1; }
    moves=$(printf '%s\n%s' "$resources" "$plan" | awk -F '\t' -v OFS='\t' '
        $1 == "guest" { state[$2] = $3 OFS $4 OFS $5 OFS $6 }
        $1 ~ /^[0-9]/ { print $0, ($2 in state ? state[$2] : "-\t-\t-\t-") }')
}

# wait_until CHECK SUMMARY: polls until CHECK adds no error, or exits at the timeout.
wait_until() {
    deadline=$(($(date +%s) + timeout)) reported_errors=''
    while errors=''; "$1"; [ -n "$errors" ]; do
        [ "$(date +%s)" -le "$deadline" ] ||
            exit_on_errors "Timeout after $timeout s (WATTPACK_TIMEOUT). $2"
        [ "$errors" = "$reported_errors" ] || printf '%s' "$errors" | sed 's/^/Waiting: /'
        reported_errors=$errors
        sleep "$poll_interval"
    done
}

is_migrating() {
    [ "$lock" = migrate ] || [ "$hastate" = migrate ] || [ "$hastate" = relocate ]
}

check_not_migrating() {
    ! is_migrating || add_error "Guest $vmid is migrating."
}

check_cluster_idle() {
    read_cluster && for_each_move check_not_migrating
}

# Prints the last wave that the locations are consistent with: all earlier moves are complete, and
# no later one is. One location cannot decide, as a guest may return to a node. If there is no such
# wave, fails and prints the differences from the closest one.
find_current_wave() {
    printf '%s\n' "$moves" | awk -F '\t' -v wave_count="$wave_count" '
        NF {
            if (!($2 in node)) { vmids[++guest_count] = $2; expected[$2] = $3 }
            node[$2] = $8
            target[$1, $2] = $4
        }
        END {
            for (wave = 1; wave <= wave_count + 1; wave++) {
                count = 0; report = ""
                for (i = 1; i <= guest_count; i++) {
                    id = vmids[i]; source = expected[id]
                    if ((wave, id) in target) expected[id] = target[wave, id]
                    if (node[id] == source || node[id] == expected[id]) continue
                    count++
                    location = node[id] == "-" ? "not in the cluster" : "on " node[id]
                    report = report "Guest " id " is " location ", expected on " source ".\n"
                }
                if (wave == 1 || !count || count < min_count) {
                    min_count = count; result = count ? report : wave
                }
            }
            printf "%s", result
            exit (min_count > 0)
        }'
}

is_pending() {
    [ "$wave" -gt "$current_wave" ] || { [ "$wave" = "$current_wave" ] && [ "$node" != "$target" ]; }
}

check_unlocked() {
    [ "$lock" = - ] || add_error "Guest $vmid is locked ($lock)."
}

check_pending_guest() {
    is_pending || return 0
    check_unlocked
    [ "$hastate" != error ] || add_error "Guest $vmid is in HA state error."
    # The listed status lags behind a migration, so a difference is checked on the node.
    [ "$status" = "$expected_status" ] || check_status
}

print_pending_nodes() {
    ! is_pending || printf '%s\n' "$source" "$target"
}

# get_node_field NODE COLUMN
get_node_field() {
    printf '%s\n' "$resources" |
        NODE=$1 awk -F '\t' -v column="$2" '$1 == "node" && $3 == ENVIRON["NODE"] { print $column }'
}

check_node_online() {
    [ "$(get_node_field "$1" 4)" = online ] || { add_error "Node $1 is not online."; return; }
    run_on "$1" true || add_error "Node $1 is not reachable by ssh."
}

print_pending_target() {
    ! is_pending || printf '%s\n' "$target"
}

check_node_receives() {
    [ "$(get_node_field "$1" 6)" != maintenance ] ||
        add_error "Node $1 is to receive guests, but is in maintenance mode."
}

check_status() {
    output=$(run_on "$node" "${command%% migrate *} status $vmid") || output='no status'
    [ "$output" = "status: $expected_status" ] ||
        add_error "Guest $vmid on $node has $output, expected $expected_status."
}

check_arrival() {
    if is_migrating; then
        add_error "Guest $vmid is migrating."
    elif [ "$node" != "$target" ]; then
        add_error "Guest $vmid is on $node, expected on $target."
    else
        check_unlocked
        check_status
    fi
}

# A request that an earlier run queued may start at any time, so pending moves are checked too.
check_completed_move() {
    if ! is_pending && [ "$node" = "$target" ]; then check_arrival; else check_not_migrating; fi
}

check_completed_moves() {
    read_cluster && for_each_move check_completed_move
}

check_departure() {
    [ "$wave" = "$current_wave" ] && is_pending || return 0
    [ "$node" = "$source" ] || add_error "Guest $vmid is on $node, expected on $source."
    check_unlocked
}

# A move's phase is idle, requested, started (seen migrating), rejected (COMMAND failed) or ended.
start_move() {
    [ "$wave" = "$current_wave" ] || return 0
    eval "phase_$index=requested"
    is_pending || return 0
    run_on "$source" "$command" &
    eval "pid_$index=$!"
}

collect_exit_status() {
    eval "pid=\$pid_$index"
    [ -n "$pid" ] && ! kill -0 "$pid" 2>/dev/null || return 0
    wait "$pid" || eval "phase_$index=rejected"
    eval "pid_$index=''"
}

# The cluster's state decides, not the exit status: for an HA guest, COMMAND only queues a request,
# and it is rejected if the request of an earlier run starts first.
check_move() {
    [ "$wave" = "$current_wave" ] || return 0
    eval "pid=\$pid_$index phase=\$phase_$index"
    [ "$phase" != ended ] || return 0
    if [ -n "$pid" ] || is_migrating; then
        ! is_migrating || [ "$phase" = rejected ] || eval "phase_$index=started"
        add_error "Guest $vmid is migrating to $target."
        return
    fi
    previous_errors=$errors
    check_arrival
    [ "$errors" != "$previous_errors" ] || return 0
    if [ "$phase" = rejected ] || [ "$hastate" = error ] ||
        { [ "$phase" = started ] && [ "$node" = "$source" ]; }; then
        printf 'This failed on %s: %s\n%s' "$source" "$command" "${errors#"$previous_errors"}" >&2
        eval "phase_$index=ended"
        errors=$previous_errors failed_guests="$failed_guests $vmid"
    fi
}

check_wave() {
    for_each_move collect_exit_status
    read_cluster && for_each_move check_move
}

run_wave() {
    stop_message='No later wave was started. Run the script again to resume.'
    for_each_move check_departure
    exit_on_errors "Wave $current_wave was not started."
    failed_guests=''
    for_each_move start_move
    wait_until check_wave "Wave $current_wave is incomplete. $stop_message"
    [ -z "$failed_guests" ] || add_error "Wave $current_wave failed for guests:$failed_guests."
    exit_on_errors "$stop_message"
    echo "Wave $current_wave is done."
}

check_node_empty() {
    [ -n "$(get_node_field "$1" 4)" ] || add_error "Node $1 is not in the cluster."
    vmids=$(printf '%s\n' "$resources" |
        NODE=$1 awk -F '\t' '$1 == "guest" && $3 == ENVIRON["NODE"] { printf " %s", $2 }')
    [ -z "$vmids" ] || add_error "Node $1 is not empty. It holds guests:$vmids."
}

check_settings() {
    case $timeout in
    *[!0-9]* | 0?*) add_error "WATTPACK_TIMEOUT is $timeout, expected an integer such as 600." ;;
    esac
    case $poll_interval in
    *[!0-9.]* | *.*.* | .) add_error "WATTPACK_POLL_INTERVAL is $poll_interval, expected seconds." ;;
    esac
}

# execute_plan NODE...: the NODEs are asked in order for the cluster's state.
execute_plan() {
    query_nodes=$(printf '%s\n' "$@") not_started='No migration was started.'
    check_settings
    exit_on_errors "$not_started"
    for attempt in 1 2 3; do
        errors=''
        read_cluster && break
        [ "$attempt" != 3 ] || exit_on_errors "$not_started"
        sleep "$poll_interval"
    done

    wait_until check_cluster_idle "$not_started"
    current_wave=$(find_current_wave) || add_error "$current_wave"
    exit_on_errors "$not_started Move these guests back, or export again for a new plan."
    for_each_line "$(for_each_move print_pending_nodes | sort -u)" check_node_online
    for_each_line "$(for_each_move print_pending_target | sort -u)" check_node_receives
    exit_on_errors "$not_started"
    wait_until check_completed_moves "$not_started"
    for_each_move check_pending_guest
    exit_on_errors "$not_started"

    [ "$current_wave" = 1 ] || echo "Waves done before this run: $((current_wave - 1))."
    while [ "$current_wave" -le "$wave_count" ]; do
        run_wave
        current_wave=$((current_wave + 1))
    done

    for_each_line "$nodes_to_empty" check_node_empty
    exit_on_errors 'Do not switch these nodes off.'
}

# run_plan NODE...
run_plan() {
    execute_plan "$@"
    echo 'The plan is complete.'
    printf '%s' "$nodes_to_empty" | sed 's/.*/Node & is empty, and can be switched off./'
}
