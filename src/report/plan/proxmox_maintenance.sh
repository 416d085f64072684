
# Maintenance runs one plan for each batch, and waits for the operator after each.
first_batch=${WATTPACK_FIRST_BATCH:-1}

# start_maintenance BATCH_COUNT
start_maintenance() {
    batch_count=$1
    case $first_batch in
    *[!0-9]* | 0* | ??????????*) false ;;
    *) [ "$first_batch" -le "$batch_count" ] ;;
    esac || add_error "WATTPACK_FIRST_BATCH is $first_batch, expected 1 to $batch_count."
    exit_on_errors 'No migration was started.'
    trap 'exit 130' INT TERM HUP
}

check_node_returned() {
    check_node_online "$1"
    [ "$(get_node_field "$1" 6)" != maintenance ] || add_error "Node $1 is in maintenance mode."
}

check_nodes_returned() {
    read_cluster && for_each_line "$nodes_to_empty" check_node_returned
}

wait_for_operator() {
    printf '%s' "$nodes_to_empty" | sed 's/.*/Node & is empty, and ready for maintenance./'
    reply=''
    until [ "$reply" = done ]; do
        printf 'Type "done" when the maintenance of batch %s is complete: ' "$batch"
        read -r reply || { add_error 'Standard input ended.'; exit_on_errors 'No later batch was started.'; }
    done
    wait_until check_nodes_returned 'No later batch was started.'
}

# run_batch NUMBER WARNINGS NODE...: runs the moves that were added since the previous batch.
run_batch() {
    batch=$1 warnings=$2
    shift 2
    if [ "$batch" -ge "$first_batch" ]; then
        trap 'echo "To resume, run the script with WATTPACK_FIRST_BATCH=$batch." >&2' EXIT
        echo "Batch $batch of $batch_count"
        [ -z "$warnings" ] || printf 'Warning: %s\n' "$warnings"
        execute_plan "$@"
        [ -z "$nodes_to_empty" ] || wait_for_operator
        trap - EXIT
    fi
    plan='' wave_count=0 move_count=0 nodes_to_empty=''
    [ "$batch" != "$batch_count" ] || echo 'The maintenance is complete.'
}
