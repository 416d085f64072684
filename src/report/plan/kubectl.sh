# Run this with sh, where kubectl's current context is the cluster that was exported.
# Run it again to resume. It deletes no node. The plan follows the functions.
set -u
timeout=${WATTPACK_TIMEOUT:-3600}           # Seconds without progress for evictions, terminations and starts
scheduling_timeout=${WATTPACK_TIMEOUT:-300} # Seconds for which a pod may be unscheduled
poll_interval=${WATTPACK_POLL_INTERVAL:-5}  # Seconds between status queries

WORKER_COUNT=8          # Concurrent kubectl processes
EVICTION_BATCH_SIZE=200 # Evictions between two checks for unscheduled pods
REPLACEMENT_TIMEOUT=60  # Seconds for a controller to create a pod
MAX_UNFILTERED_NODES=50 # Up to this cluster size, one query for all pods is faster than many

# A row for each pod: NAMESPACE NAME UID NODE PHASE DELETION_TIME OWNER_KIND OWNER_UID [FLAG]
# shellcheck disable=SC2016
POD_TEMPLATE='{{range .items}}{{.metadata.namespace}} {{.metadata.name}} {{.metadata.uid}}
    {{- " "}}{{or .spec.nodeName "-"}} {{or .status.phase "-"}}
    {{- range .status.conditions}}
        {{- if eq (printf "%s=%s" .type .status) "Ready=False"}}-unready{{end}}
    {{- end}}
    {{- " "}}{{or .metadata.deletionTimestamp "-"}}
    {{- $owner := "- -"}}{{range .metadata.ownerReferences}}
        {{- if .controller}}{{$owner = printf "%s %s" .kind .uid}}{{end}}
    {{- end}}
    {{- $flag := ""}}{{range $key, $value := .metadata.annotations}}
        {{- if eq $key "kubernetes.io/config.mirror"}}{{$owner = "Node -"}}{{end}}
        {{- if or (eq $key "descheduler.alpha.kubernetes.io/prefer-no-eviction")
            (and (eq $key "karpenter.sh/do-not-disrupt" "karpenter.sh/do-not-evict")
                (ne $value "false"))
            (and (eq $key "cluster-autoscaler.kubernetes.io/safe-to-evict") (eq $value "false"))
        }}{{$flag = "do-not-evict"}}{{end}}
    {{- end}}
    {{- range .spec.volumes}}{{if .hostPath}}{{$flag = "hostPath"}}{{end}}{{end}}
    {{- " "}}{{$owner}} {{$flag}}{{"\n"}}{{end}}'

wave_count=0 child_pids=''

# Lists are files, since appending to a shell variable takes quadratic time.
state=$(mktemp -d) || exit 1
: >"$state/nodes"
: >"$state/cordoned"
trap 'rm -rf "$state"' EXIT
trap 'abort_plan "Interrupted by a signal."' HUP INT PIPE TERM

# abort_plan MESSAGE...: uncordons the nodes that this run cordoned, and exits.
abort_plan() {
    trap '' HUP INT PIPE TERM
    # shellcheck disable=SC2086
    [ -z "$child_pids" ] || kill $child_pids 2>/dev/null
    printf '%s\n' "$@" >&2
    if [ -s "$state/cordoned" ]; then
        if xargs kubectl uncordon <"$state/cordoned" >/dev/null; then
            echo 'The nodes that this run cordoned are uncordoned.'
        else
            echo "This failed: kubectl uncordon $(paste -s -d ' ' "$state/cordoned")"
        fi >&2
    fi
    echo 'Do not switch the nodes off. Run the script again to resume, or export again.' >&2
    exit 1
}

# check_names NAME...: names become arguments, URLs and JSON, so only valid ones are accepted.
check_names() {
    for name; do
        case $name in
        '' | [.-]* | *[!a-z0-9.-]*) abort_plan "'$name' is not a valid Kubernetes name." ;;
        esac
    done
}

# add_node NAME: the node is to be emptied.
add_node() {
    check_names "$1"
    echo "$1" >>"$state/nodes"
}

# add_eviction WAVE NAMESPACE POD NODE
add_eviction() {
    check_names "$2" "$3" "$4"
    wave_count=$1
    echo "$2 $3 $4" >>"$state/wave.$1"
}

# run_parallel FUNCTION FILE: calls FUNCTION with the words of each line, and prints the output.
# Fails if a call does.
run_parallel() {
    rm -f "$state"/worker.*
    [ -s "$2" ] || return 0
    PREFIX=$state/worker. awk -v count="$WORKER_COUNT" \
        '{ print > (ENVIRON["PREFIX"] NR % count ".in") }' "$2"
    for input in "$state"/worker.*.in; do
        while read -r words; do
            # shellcheck disable=SC2086
            "$1" $words </dev/null || exit 1
        done <"$input" >"$input.out" &
        child_pids="$child_pids $!"
    done
    failure_count=0
    for pid in $child_pids; do
        wait "$pid" || failure_count=$((failure_count + 1))
    done
    child_pids=''
    cat "$state"/worker.*.out && [ "$failure_count" = 0 ]
}

# query_cluster ARGUMENT...: `kubectl get`, repeated after a failure.
query_cluster() {
    for attempt in 1 2 3; do
        [ "$attempt" = 1 ] || sleep "$poll_interval"
        output=$(kubectl get "$@") || continue
        [ -z "$output" ] || printf '%s\n' "$output"
        return 0
    done
    return 1
}

# query_pods OPTION...: prints POD_TEMPLATE's rows without finished pods. PHASE and DELETION_TIME
# become `daemon` (DaemonSet or static), `terminating`, `active` or `active-unready`, so the owner
# is in $6 and $7.
query_pods() {
    rows=$(query_cluster pods "$@" -o "go-template=$POD_TEMPLATE") || return 1
    printf '%s\n' "$rows" | awk 'NF && $5 !~ /^(Succeeded|Failed)/ {
        $5 = $7 == "DaemonSet" || $7 == "Node" ? "daemon" : $6 != "-" ? "terminating" : $5 ~ /-unready$/ ? "active-unready" : "active"
        $6 = ""
        print
    }'
}

# read_pods OPTION_PREFIX COLUMN FILE: writes `pods`, with at least the pods that the option
# selects for each value in the COLUMN of FILE.
read_pods() {
    awk -v prefix="$1" -v column="$2" '!is_seen[$column]++ { print prefix $column }' "$3" \
        >"$state/queries"
    if [ "$cluster_size" -le "$MAX_UNFILTERED_NODES" ]; then
        query_pods --all-namespaces
    else
        run_parallel query_pods "$state/queries"
    fi >"$state/pods" || abort_plan 'kubectl could not list the pods.'
}

# read_node_pods COLUMN FILE
read_node_pods() {
    read_pods '--all-namespaces --field-selector=spec.nodeName=' "$@"
}

# read_unscheduled_pods FILE
read_unscheduled_pods() {
    query_pods --all-namespaces --field-selector=spec.nodeName= >"$1" ||
        abort_plan 'kubectl could not list the unscheduled pods.'
}

# Prints the first 10 lines of the input, and the number of the others.
truncate_list() {
    awk 'NR <= 10; END { if (NR > 10) print "... and " NR - 10 " more." }'
}

# Prints the scheduler's message for each pod of the input.
describe_unscheduled_pods() {
    while read -r namespace pod _; do
        message=$(kubectl get pod --namespace="$namespace" "$pod" \
            -o 'jsonpath={.status.conditions[?(@.type=="PodScheduled")].message}' </dev/null)
        printf 'Pod %s stays pending. %s\n' "$namespace/$pod" "$message"
    done
}

# Writes `unscheduled` (NAMESPACE NAME UID FIRST_SEEN_TIME), without the pods that were pending at
# the start. Each pod has its own deadline, since a busy cluster always has some pod pending.
check_unscheduled_pods() {
    read_unscheduled_pods "$state/pending"
    now=$(date +%s)
    awk -v now="$now" '
        FILENAME == ARGV[1] { is_ignored[$3] = 1; next }
        FILENAME == ARGV[2] { first_seen[$3] = $4; next }
        $5 ~ /^active/ && !($3 in is_ignored) {
            print $1, $2, $3, ($3 in first_seen ? first_seen[$3] : now)
        }' "$state/initially_pending" "$state/unscheduled" "$state/pending" >"$state/next"
    mv "$state/next" "$state/unscheduled"
    awk -v now="$now" -v timeout="$scheduling_timeout" 'now - $4 > timeout' \
        "$state/unscheduled" >"$state/overdue"
    [ ! -s "$state/overdue" ] ||
        abort_plan "$(head -n 10 "$state/overdue" | describe_unscheduled_pods)" \
            "Timeout after $scheduling_timeout s (WATTPACK_TIMEOUT)."
}

# keep_present_pods FILE CURRENT: keeps the pods of FILE that CURRENT has, with their rows there.
keep_present_pods() {
    awk 'FILENAME == ARGV[1] { rows[$3] = $0; next } $3 in rows { print rows[$3] }' "$2" "$1" \
        >"$state/next"
    mv "$state/next" "$1"
}

wait_until_scheduled() {
    check_unscheduled_pods
    cp "$state/unscheduled" "$state/awaited"
    while [ -s "$state/awaited" ]; do
        sleep "$poll_interval"
        check_unscheduled_pods
        keep_present_pods "$state/awaited" "$state/unscheduled"
    done
}

# Writes `owners` (NAMESPACE POD OWNER_UID POD_COUNT UNREADY_COUNT) for the controllers of
# `remaining`. Only a StatefulSet waits for a pod to terminate before it creates the replacement.
count_owned_pods() {
    read_pods --namespace= 1 "$state/remaining"
    awk 'FILENAME == ARGV[1] {
            if ($5 ~ /^active/ || $6 == "StatefulSet") counts[$7]++
            if ($5 == "active-unready") unready_counts[$7]++
            next
        }
        $7 != "-" && !is_seen[$7]++ { print $1, $2, $7, counts[$7] + 0, unready_counts[$7] + 0 }' \
        "$state/pods" "$state/remaining" >"$state/owners"
    cp "$state/owners" "$state/starting"
}

# A replacement that does not exist yet is not pending, so each controller must first regain its
# pod count. One that scaled down never does, so the timeout is only a warning.
wait_until_replaced() {
    deadline=$(($(date +%s) + (timeout < REPLACEMENT_TIMEOUT ? timeout : REPLACEMENT_TIMEOUT)))
    while :; do
        read_pods --namespace= 1 "$state/owners"
        awk 'FILENAME == ARGV[1] { if ($5 ~ /^active/) counts[$7]++; next } counts[$3] < $4' \
            "$state/pods" "$state/owners" >"$state/next"
        mv "$state/next" "$state/owners"
        [ -s "$state/owners" ] && [ "$(date +%s)" -le "$deadline" ] || break
        sleep "$poll_interval"
    done
    awk '{ print "Warning: the controller of " $1 "/" $2 " has fewer pods than before." }' \
        "$state/owners" | truncate_list >&2
}

# Waits until no controller of the wave has more unready pods than before it.
wait_until_ready() {
    deadline=$(($(date +%s) + timeout))
    while :; do
        read_pods --namespace= 1 "$state/starting"
        awk 'FILENAME == ARGV[1] { if ($5 == "active-unready") counts[$7]++; next }
            counts[$3] > $5' "$state/pods" "$state/starting" >"$state/next"
        mv "$state/next" "$state/starting"
        [ -s "$state/starting" ] || return 0
        [ "$(date +%s)" -le "$deadline" ] || abort_plan "$(
            awk '{ print "The replacement of " $1 "/" $2 " is not ready." }' "$state/starting" |
                truncate_list
        )" "Timeout after $timeout s (WATTPACK_TIMEOUT)."
        sleep "$poll_interval"
    done
}

# evict_pod NAMESPACE NAME UID: prints the API server's refusal, and fails on any other error.
# The precondition protects a StatefulSet's replacement, which has the same name.
evict_pod() {
    response=$(printf '{"apiVersion": "policy/v1", "kind": "Eviction", %s, %s}' \
        "\"metadata\": {\"namespace\": \"$1\", \"name\": \"$2\"}" \
        "\"deleteOptions\": {\"preconditions\": {\"uid\": \"$3\"}}" |
        kubectl create --raw "/api/v1/namespaces/$1/pods/$2/eviction" -f - 2>&1) && return 0
    printf 'Pod %s was not evicted. %s\n' "$1/$2" "$response"
    case $response in
    *'(TooManyRequests)'* | *'(NotFound)'* | *'(Conflict)'*) ;;
    *) return 1 ;;
    esac
}

# Requests the eviction of each active pod of `remaining`, and writes `refusals`.
evict_remaining_pods() {
    rm -f "$state"/batch.*
    : >"$state/refusals"
    awk '$5 ~ /^active/ { print $1, $2, $3 }' "$state/remaining" |
        split -a 4 -l "$EVICTION_BATCH_SIZE" - "$state/batch."
    for batch in "$state"/batch.*; do
        [ -f "$batch" ] || break
        [ "$batch" = "$state/batch.aaaa" ] || check_unscheduled_pods
        run_parallel evict_pod "$batch" >"$state/responses" ||
            abort_plan "$(truncate_list <"$state/responses")" 'An eviction failed.'
        cat "$state/responses" >>"$state/refusals"
    done
}

describe_remaining_pods() {
    awk '$5 == "terminating" { print "Pod " $1 "/" $2 " is terminating on " $4 "." }' \
        "$state/remaining" | sort - "$state/refusals" | truncate_list
}

# Evicts the pods of `remaining`, and repeats refused evictions, until all are gone.
wait_until_evicted() {
    previous_count='' previous_report=''
    while :; do
        evict_remaining_pods
        read_node_pods 4 "$state/remaining"
        keep_present_pods "$state/remaining" "$state/pods"
        [ -s "$state/remaining" ] || return 0
        check_unscheduled_pods
        remaining_count=$(wc -l <"$state/remaining") report=$(describe_remaining_pods)
        [ "$remaining_count" = "$previous_count" ] || deadline=$(($(date +%s) + timeout))
        [ "$(date +%s)" -le "$deadline" ] ||
            abort_plan "$report" "Timeout after $timeout s (WATTPACK_TIMEOUT)."
        [ "$report" = "$previous_report" ] || printf '%s\n' "$report" | sed 's/^/Waiting: /'
        previous_count=$remaining_count previous_report=$report
        sleep "$poll_interval"
    done
}

# run_wave WAVE: a pod that is no longer on its node is skipped, which is how a run resumes.
run_wave() {
    [ -f "$state/wave.$1" ] || return 0
    read_node_pods 3 "$state/wave.$1"
    awk 'FILENAME == ARGV[1] { rows[$1 " " $2 " " $4] = $0; next } $0 in rows { print rows[$0] }' \
        "$state/pods" "$state/wave.$1" >"$state/remaining"
    if [ -s "$state/remaining" ]; then
        count_owned_pods
        wait_until_evicted
        wait_until_replaced
        wait_until_scheduled
        wait_until_ready
    fi
    echo "Wave $1 of $wave_count is done."
}

# find_workload_pods NODES_FILE: writes `remaining`, with all but DaemonSet and static pods.
find_workload_pods() {
    read_node_pods 1 "$1"
    awk 'FILENAME == ARGV[1] { is_listed[$1] = 1; next } $4 in is_listed && $5 != "daemon"' \
        "$1" "$state/pods" >"$state/remaining"
}

# drain_node NODE: kubectl refuses pods with no controller or with an emptyDir volume. It runs in
# the background, so that an unscheduled pod or a signal ends the wait.
drain_node() {
    echo "Node $1 has pods that the plan does not list, and is drained."
    echo "$1" >"$state/node"
    find_workload_pods "$state/node"
    blockers=$(awk 'NF > 7 { print "Pod " $1 "/" $2 " on " $4 " is protected (" $8 ")." }' \
        "$state/remaining" | truncate_list)
    [ -z "$blockers" ] || abort_plan "$blockers"
    count_owned_pods
    kubectl drain "$1" --ignore-daemonsets --timeout="${timeout}s" </dev/null >/dev/null &
    child_pids=$!
    while sleep "$poll_interval" && kill -0 "$child_pids" 2>/dev/null; do
        check_unscheduled_pods
    done
    wait "$child_pids"
    drain_status=$? child_pids=''
    [ "$drain_status" = 0 ] || abort_plan "kubectl drain failed for node $1."
    wait_until_replaced
    wait_until_scheduled
    wait_until_ready
}

drain_nodes() {
    find_workload_pods "$state/nodes"
    [ -s "$state/remaining" ] || return 0
    # shellcheck disable=SC2013
    for node in $(awk '!is_seen[$4]++ { print $4 }' "$state/remaining"); do
        drain_node "$node"
    done
    find_workload_pods "$state/nodes"
    [ ! -s "$state/remaining" ] || abort_plan "$(
        awk '{ print "Node " $4 " still has pod " $1 "/" $2 "." }' "$state/remaining" |
            truncate_list
    )"
}

cordon_nodes() {
    query_cluster nodes -o 'go-template={{range .items}}{{.metadata.name}}
        {{- if .spec.unschedulable}} cordoned{{end}}{{"\n"}}{{end}}' >"$state/cluster" ||
        abort_plan 'kubectl could not list the nodes.'
    cluster_size=$(($(wc -l <"$state/cluster")))
    missing_nodes=$(awk 'FILENAME == ARGV[1] { is_present[$1] = 1; next }
        !($1 in is_present) { print "Node " $1 " is not in the cluster." }' \
        "$state/cluster" "$state/nodes" | truncate_list)
    [ -z "$missing_nodes" ] || abort_plan "$missing_nodes" "Check kubectl's current context."
    read_unscheduled_pods "$state/initially_pending"
    : >"$state/unscheduled"
    awk '{ print "Pod " $1 "/" $2 " is pending already, and is not waited for." }' \
        "$state/initially_pending" | truncate_list
    awk 'FILENAME == ARGV[1] { is_listed[$1] = 1; next } NF == 1 && $1 in is_listed' \
        "$state/nodes" "$state/cluster" >"$state/cordoned"
    [ ! -s "$state/cordoned" ] || xargs kubectl cordon <"$state/cordoned" >/dev/null ||
        abort_plan 'kubectl could not cordon the nodes.'
}

# check_seconds VARIABLE VALUE
check_seconds() {
    case $2 in
    *[!0-9.]* | *.*.* | .) abort_plan "$1 is $2, expected seconds such as 600 or 0.5." ;;
    esac
}

run_plan() {
    check_seconds WATTPACK_TIMEOUT "$timeout"
    check_seconds WATTPACK_POLL_INTERVAL "$poll_interval"
    # Deadlines are whole seconds, and kubectl drain takes 0 as no timeout.
    timeout=$(awk -v value="$timeout" 'BEGIN { printf "%d", value < 1 ? 1 : value + 0.999 }')
    cordon_nodes
    wave=1
    while [ "$wave" -le "$wave_count" ]; do
        run_wave "$wave"
        wave=$((wave + 1))
    done
    drain_nodes
    trap - HUP INT PIPE TERM
    echo 'The plan is complete.'
    sed 's/.*/Node & is empty and cordoned, and can be switched off./' "$state/nodes"
}
