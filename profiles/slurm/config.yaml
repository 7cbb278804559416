# snakemake --profile profiles/slurm. docs/cluster.md says how to add an account and partitions.
executor: slurm
jobs: 100
retries: 2        # each with twice the memory and time
latency-wait: 60  # for a shared file system to show a node's files

# Short jobs go in batches, and run one after the other on one core.
groups: {fit: policies, templates: policies, rollout: policies, timing: timings, summary: report,
         differences: report, standings: report, examples: report, provenance: report,
         figure: report, report: report}
group-components: {policies: 16, timings: 13}
default-resources: {turns: 1}
resources: {turns: 1}
set-resource-scopes: {turns: local}
