#!/bin/sh
# Prints running, success or failed. Without it, a job that the scheduler killed is awaited for ever.
state=$(squeue --noheader --states all --format %T --jobs "$1" 2>&1)
case $state in
    # A job that the scheduler has forgotten is judged by its output files.
    COMPLETED | *"Invalid job id"* | "") echo success ;;
    FAILED | CANCELLED | TIMEOUT | OUT_OF_MEMORY | NODE_FAIL | BOOT_FAIL | DEADLINE | PREEMPTED) echo failed ;;
    *) echo running ;;
esac
