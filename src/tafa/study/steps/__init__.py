"""One module a kind of job. Each has `run(context, ...)`, which `tafa.study.job` calls."""
