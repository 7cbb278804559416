# snakemake --profile profiles/generic. Put your scheduler's commands in the three scripts here.
executor: cluster-generic
cluster-generic-submit-cmd: >-
  profiles/generic/submit.sh {threads} {resources.mem_mb} {resources.runtime} {resources.gpu}
  {resources.slurm_partition}
cluster-generic-status-cmd: profiles/generic/status.sh
cluster-generic-cancel-cmd: profiles/generic/cancel.sh
jobs: 100
retries: 2        # each with twice the memory and time
latency-wait: 60  # for a shared file system to show a node's files

# Short jobs go in batches, and run one after the other on one core.
groups: {fit: policies, templates: policies, rollout: policies, timing: timings, summary: report,
         differences: report, standings: report, examples: report, provenance: report,
         figure: report, report: report}
group-components: {policies: 16, timings: 13}
default-resources: {turns: 1, gpu: 0, slurm_partition: "'-'"}
resources: {turns: 1}
set-resource-scopes: {turns: local}
