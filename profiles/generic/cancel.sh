#!/bin/sh
# Cancels the jobs with these ids.
exec scancel "$@"
