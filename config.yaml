# The whole study. Override any part with --configfile or --config: mappings merge, lists replace.
# docs/configuration.md lists every key, and docs/methods.md explains the methods.

# What runs.
datasets: [big5, cube, gas, grid, mnist]
methods:
  [tafa, tafa-plus, planner, tafa-interp, tafa-student, aaco, dime, jafa, static, static-anova, ddt,
   sympol, exact-greedy]
seeds: [3, 4, 5, 6, 7]  # the methods were developed on 0, 1 and 2
# budget: Fig. 3. search: Figs. 1 and 4. pooling: what the shared search costs.
# leaves: Fig. 5. ablation: Fig. 6. repairs: the ablation of tafa-plus.
# Each runs only for the methods selected above.
sweeps: [budget, search, pooling, leaves, ablation, repairs]

results_dir: results
data_mirror: null    # a folder to try before any download; TAFA_DATA_MIRROR names one too
device: cpu          # where networks train: cpu, cuda, cuda:N, mps or auto
gpu_partition: null  # the Slurm partition for jobs that ask for a GPU
timing_seconds: 0.1  # spent on timing each policy

# What a job of each rule asks of a cluster, in MB and minutes: at least twice the peak and the longest
# processor time in results/published/jobs.parquet. They suffice for a gas table of full size too.
resources:
  prepare: {mem_mb: 2000, runtime: 5}
  predictor: {mem_mb: 1500, runtime: 10}
  loss_cache: {mem_mb: 3500, runtime: 15}
  templates: {mem_mb: 3500, runtime: 5}
  share: {mem_mb: 2500, runtime: 90}
  fit: {mem_mb: 3000, runtime: 5}
  rollout: {mem_mb: 2000, runtime: 10}
  timing: {mem_mb: 1500, runtime: 3}
  others: {mem_mb: 1000, runtime: 3}

# Settings for all datasets. A dataset's own `methods` block overrides them, and what neither names
# has the default of the method's dataclass.
method_settings:
  tafa:
    templates: 128     # T
    candidates: 10000  # S
    rounds: 3          # R
    mutation: half
    fresh_share: 0.5
    search_rows: null
    pooled_lams: [0.01, 0.06, 0.2]
    k: 10
    tuning_steps: 600
  tafa-interp: {iterations: 5, rows: 1500, leaf_sweep: [2, 4, 8, 16]}  # leaves per tree
  tafa-student: {iterations: 5, rows: 1500}
  jafa: {rounds: 10}
  static: {search_rows: 6000, tuning_steps: 3000}
  static-anova: {iterations: 200}
  exact-greedy: {datasets: [cube]}
  # tafa-plus and the planner have no entry here or below: their settings follow from a table's size.
  # These two run at `tree_lams` only.
  ddt: &ppo
    lams: []
    leaf_sweep: [8, 16, 32, 64]
    steps: 660000
    rounds: 32
    rate: 0.05
    entropy: 0.03
    warm_up: 0.3
  sympol: *ppo

dataset_settings:
  big5:
    data: {source: big5, first_feature: 35}
    predictor: {width: 128, steps: 15000, rate: 0.005, weight_decay: 0.2}
    lams: &wide_grid
      [0, 0.005, 0.01, 0.02, 0.04, 0.06, 0.08, 0.1, 0.12, 0.14, 0.16, 0.18, 0.2, 0.22, 0.24, 0.26,
       0.28, 0.3]
    tree_lams: [0.1]
    repair_lams: [0.06]
    search_sweep: {lams: [0.02, 0.04, 0.06, 0.1], budget: 3000, rounds: 5, search_rows: 2000}
    methods:
      tafa:
        {rounds: 5, search_rows: 6000, pooled_lams: [0.01, 0.04, 0.12], tuning_steps: 1500,
         tuning_rows: any}
      tafa-interp: {max_leaves: 4}
      aaco:
        k: 10
        subsets: 1000
        # The smaller λ is, the more subsets it must try. At 0 a case takes a third of a second.
        lams: [0.005, 0.01, 0.02, 0.04, 0.06, 0.08, 0.1, 0.12, 0.14, 0.16, 0.18, 0.2, 0.22, 0.24,
               0.26, 0.28, 0.3]
        test_rows: {0: 1000, 0.06: null}
      # With λ alone, these methods jump from buying nothing to buying nine features.
      static: &big5_caps {extra_caps: [1, 3, 5, 7]}
      static-anova: *big5_caps
      planner: *big5_caps
      dime: {<<: *big5_caps, width: 96, horizon: 16, steps: 10000}
      jafa:
        lams: [0.005, 0.02, 0.06, 0.1, 0.14, 0.18]
        extra_caps: [3, 5, 7]
        horizon: 16
        pretrain_steps: 5000
        purchase_rate_factor: 0.03
        anchor_steps: 16000
        anchor_lam: 0.02
        steps: 1500

  cube:
    data: {source: cube, rows: 20000, split: [0.5, 0.25, 0.25], first_feature: 6}
    predictor: {kind: cube-bayes}
    lams: *wide_grid
    tree_lams: [0.06]
    repair_lams: [0.06]
    unpooled_lams: [0.02, 0.06, 0.14]
    budget_sweep: {lams: [0.06], budgets: [2500, 5000, 7500, 10000]}
    search_sweep: {lams: [0.02, 0.06, 0.1, 0.14], budget: 3000, rounds: 3}
    methods:
      tafa: {templates: 64}
      tafa-interp: {max_leaves: 4}
      aaco: {k: 20, subsets: 300}
      dime: {width: 64, horizon: 12, batch: 128, steps: 6000, rate: 0.025}
      jafa:
        lams: &every_other [0.005, 0.02, 0.06, 0.1, 0.14, 0.18, 0.22, 0.26, 0.3]
        horizon: 12
        pretrain_steps: 2000
        pretrain_size: 12
        anchor_steps: 8000
        anchor_lam: 0.03
        steps: 1200
      ddt: {rate: 0.02, leaf_rate_factor: 3, entropy: 0, warm_up: 0}
      sympol: {rate: 0.02, leaf_rate_factor: 3, entropy: 0.01, warm_up: 0}

  gas: &gas
    data: {source: gas, first_feature: 6}
    predictor: {width: 256, steps: 8000, rate: 0.005, weight_decay: 0.01}
    lams: *wide_grid
    tree_lams: [0.06]
    search_sweep: {lams: [0.02, 0.06, 0.14, 0.3], budget: 125, rounds: 5}
    methods:
      tafa: {rounds: 5, search_rows: 30000, neighbour_rows: 50000}
      tafa-interp: {max_leaves: 16}
      aaco: {k: 5, neighbour_rows: 50000}
      dime: {width: 96, steps: 10000, weight_decay: 0.01}
      jafa:
        lams: *every_other
        pretrain_steps: 5000
        anchor_steps: 8000
        anchor_lam: 0.02
        steps: 1000
      # With λ alone, it can jump from one feature to five, past most of tafa's curve.
      static-anova: {train_rows: 50000, extra_caps: [2, 3, 4]}
      sympol: {rate: 0.003, leaf_rate_factor: 30, entropy: 0.05, warm_up: 0}

  # Holds out whole recordings, so that no test row has a near-copy in training.
  gas-grouped:
    <<: *gas
    data: {source: gas, first_feature: 6, split_by_group: true}
    lams: [0.02, 0.06, 0.1]

  grid:
    data: {source: grid, first_feature: 1}
    predictor: {width: 128, steps: 15000, rate: 0.006, weight_decay: 0.1}
    lams: [0, 0.005, 0.01, 0.02, 0.04, 0.06, 0.08, 0.1, 0.12, 0.14, 0.16]
    tree_lams: [0.06]
    search_sweep: {lams: [0.02, 0.04, 0.06, 0.08], budget: 255, rounds: 3}
    methods:
      tafa: {pooled_lams: [0.01, 0.06, 0.12]}
      tafa-interp: {max_leaves: 8, rows: 7000, leaf_sweep: [2, 4, 8, 12, 16]}
      aaco: {k: 50}
      # With λ alone, these methods jump from buying nothing to buying six or eight features.
      static: &grid_caps {extra_caps: [1, 2, 3, 4, 5, 6, 7]}
      static-anova: *grid_caps
      planner: {extra_caps: [2, 4]}
      dime: {<<: *grid_caps, width: 96, steps: 10000}
      jafa:
        lams: [0.005, 0.02, 0.06, 0.08, 0.1, 0.14]
        extra_caps: [2, 4]
        rate: 0.002
        warm_rate: 0.0007
        pretrain_steps: 12000
        anchor_steps: 15000
        anchor_lam: 0.01
        steps: 2000

  mnist:
    # The official test set is the test set, so only the first two shares count.
    data: {source: mnist, split: [5, 1, 1], first_feature: 100}
    max_seeds: 2  # one seed of it costs about as much as one of all the others
    predictor: {width: 256, steps: 20000, rate: 0.002, typical_size: 40}
    lams: [0.005, 0.0075, 0.01, 0.02, 0.03, 0.04, 0.05, 0.06, 0.075]
    tree_lams: [0.05]
    repair_lams: [0.05]
    search_sweep:
      {lams: [0.01, 0.03, 0.05], budget: 2500, rounds: 5, search_rows: 1500, neighbour_rows: 10000}
    methods:
      tafa:
        candidates: 3000
        rounds: 7
        max_size: 40
        search_rows: 2500
        pooled_lams: [0.01, 0.03, 0.06]
        k: 100
        tuning_steps: 10000
        tuning_rows: any
      tafa-interp: {max_leaves: 8, rows: 800}
      tafa-student: {rows: 800}
      aaco:
        {lams: [0.005, 0.02, 0.03, 0.05, 0.075], k: 20, subsets: 200, max_size: 20, test_rows: 1000}
      dime:
        {width: 192, horizon: 22, batch: 128, steps: 12000, rate: 0.01, value_weight: 5,
         check_rows: 3000}
      jafa:
        lams: [0.01, 0.03, 0.05, 0.06, 0.075]
        width: 128
        memory: 64
        rate: 0.002
        purchase_rate_factor: 0.03
        warm_rate: 0.0005
        horizon: 22
        pretrain_steps: 4000
        pretrain_size: 40
        anchor_steps: 48000
        anchor_lam: 0.02
        steps: 2000
      static: {max_size: 40, search_rows: 3000}
      static-anova:
        {sizes: [4, 6, 8, 10, 12, 14, 17, 20, 25, 32, 40, 50], train_rows: 20000, iterations: 100}
      ddt:
        {steps: 400000, rounds: 32, rate: 0.02, entropy: 0.01, trace_decay: 0.95, warm_up: 0,
         stop_bias: 3.5}
      sympol:
        {steps: 2400000, rounds: 48, rate: 0.003, leaf_rate_factor: 50, entropy: 0.01,
         trace_decay: 0.9, warm_up: 0, stop_bias: 2.5}
