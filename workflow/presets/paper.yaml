# The authors' sizes, splits, λ ranges and schedules. Each λ searches alone and tunes its predictor
# after every round, so this is a job for a cluster. Table 1 of the paper gives grid's last λ and
# mnist's step as they stand here; both look like slips.
results_dir: results/paper
sweeps: [budget, search, leaves, ablation]
# Estimates: only cube has been run at these sizes.
resources:
  predictor: {mem_mb: 4000, runtime: 60}
  templates: &long {mem_mb: 16000, runtime: 1440}
  share: *long
  fit: {mem_mb: 16000, runtime: 480}
  rollout: {mem_mb: 4000, runtime: 480}
  timing: {mem_mb: 4000, runtime: 120}

dataset_settings:
  big5:
    predictor: {width: 256}
    lams: &wide
      [0, 0.02, 0.04, 0.06, 0.08, 0.1, 0.12, 0.14, 0.16, 0.18, 0.2, 0.22, 0.24, 0.26, 0.28, 0.3]
    methods: &methods
      tafa: &tafa {pooled_lams: [], tune_every_round: true}
      tafa-interp: {rows: 10000}
      tafa-student: {rows: 10000, steps: 2000, temperature: 0}
      aaco: &aaco
        {lams: *wide, k: 20, subsets: 1000, max_size: null, neighbour_rows: null, test_rows: null}
      dime: &dime
        {width: 512, dropout: 0.3, horizon: 50, batch: 128, pretrain_steps: 20000, steps: 80000,
         rate: 0.001, weight_decay: 0, value_weight: 1, epsilon: 0.05, final_epsilon: 0.0001,
         rounds: 200, patience: 60}
      # As many updates as the source makes, each on all 512 new transitions where it takes 128.
      jafa: &jafa
        {lams: *wide, width: 32, memory: 16, reads: 5, horizon: 256, pretrain_steps: 10000,
         pretrain_size: 256, anchor_steps: 0, steps: 40000, batch: 128, rate: 0.0007,
         weight_decay: 0, target_interval: 100, epsilon: 1, teach_stop: false, overrun: 0,
         purchase_rate_factor: 1, rounds: 100, patience: null}
      sympol: &ppo
        {steps: 1000000, rounds: 40, environments: 8, horizon: 256, epochs: 5, minibatches: 16,
         rate: 0.001, leaf_rate_factor: 1, critic_rate: 0.001, critic_width: 256, clip: 0.1,
         entropy: 0.01, trace_decay: 0.95, anneal: false, shaping: false, warm_up: 0, stop_bias: 0}
      ddt: &ddt {<<: *ppo, rate: 0.01, clip: 0.2}

  cube:
    lams: *wide
    methods:
      <<: *methods
      aaco: {<<: *aaco, k: 10}
      dime: {<<: *dime, width: 64, horizon: 20, batch: 1024, pretrain_steps: 2000, steps: 20000}

  gas: &gas
    lams: *wide
    methods:
      <<: *methods
      tafa: {<<: *tafa, neighbour_rows: null}
      static-anova: {train_rows: null}

  gas-grouped: *gas

  grid:
    data: {split: [0.5, 0.4, 0.1]}
    lams: &grid
      [0, 0.02, 0.04, 0.06, 0.08, 0.1, 0.12, 0.14, 0.16, 0.18, 0.2, 0.22, 0.24, 0.26, 0.28, 0.3,
       0.32, 0.34, 0.36, 0.38, 0.4, 0.42, 0.44, 0.46, 0.48, 0.5, 0.52, 0.54, 0.56, 0.58, 0.6,
       0.62, 0.64, 0.66, 0.68, 0.7, 0.72, 0.74, 0.76, 0.78, 0.8, 0.82, 0.84, 0.86, 0.88, 0.9,
       0.92, 0.94, 0.96, 0.98, 1, 1.02, 1.04, 1.06, 1.08, 1.1, 1.12, 1.14, 1.16]
    methods:
      <<: *methods
      aaco: {<<: *aaco, lams: *grid, k: 10}
      jafa: {<<: *jafa, lams: *grid}

  mnist:
    max_seeds: null
    predictor: {width: 512, steps: 60000}
    lams: &mnist
      [0.05, 0.0505, 0.051, 0.0515, 0.052, 0.0525, 0.053, 0.0535, 0.054, 0.0545, 0.055, 0.0555,
       0.056, 0.0565, 0.057, 0.0575, 0.058, 0.0585, 0.059, 0.0595, 0.06, 0.0605, 0.061, 0.0615,
       0.062, 0.0625, 0.063, 0.0635, 0.064, 0.0645, 0.065, 0.0655, 0.066, 0.0665, 0.067, 0.0675,
       0.068, 0.0685, 0.069, 0.0695, 0.07, 0.0705, 0.071, 0.0715, 0.072, 0.0725, 0.073, 0.0735,
       0.074, 0.0745, 0.075]
    methods:
      <<: *methods
      tafa:
        {<<: *tafa, templates: 1024, candidates: 20000, rounds: 10, max_size: null,
         search_rows: 6000}
      aaco: {<<: *aaco, lams: *mnist}
      jafa: {<<: *jafa, lams: *mnist}
      static-anova: {train_rows: null, iterations: 200}
      ddt: {<<: *ddt, rate: 0.00001}
