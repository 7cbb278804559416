# Every method, predictor and sweep at a tiny size, laid over config.yaml. tests/test_golden.py runs it.
# Networks take only a few steps, so that another processor's rounding has no time to grow.
datasets:
  [cube, ward, ward-risk, ward-binned, ward-boosted, grid, gas-extract-grouped, syn2, cube-nm]
methods:
  [tafa, tafa-plus, planner, tafa-interp, tafa-student, aaco, dime, jafa, static, static-anova, ddt,
   sympol, exact-greedy, cascade, cegb, static-boosted, workup, exhaustive, gdfs, sefa, eddi, ol,
   cae, permutation, random, tafa-actor, true-model, auto, brig]
seeds: [0]
results_dir: results
timing_seconds: 0

# These run on the table with prices, blanks and a cap, or on the data that they know.
# Each must learn enough for its first purchase to pay. All cases start with the same urge but for
# rounding, so a threshold that is chosen by luck can fall among them.
method_settings:
  gdfs: {datasets: [ward], width: 16, horizon: 4, steps: 6, batch: 16, rounds: 2}
  brig: {datasets: [ward], width: 16, horizon: 3, steps: 12, batch: 32, rate: 0.02}
  sefa: {datasets: [ward], width: 16, horizon: 4, steps: 16, samples: 4, rounds: 2, rate: 0.02}
  eddi: {datasets: [ward], width: 16, horizon: 4, steps: 6, samples: 4, rounds: 2}
  ol: {datasets: [ward], widths: [16, 8], horizon: 4, steps: 30, batch: 16, rounds: 2, rate: 0.05}
  cae: {datasets: [ward], sizes: [2], width: 16, steps: 10, tuning_steps: 4}
  permutation: {datasets: [ward], sizes: [1, 3], tuning_steps: 4}
  random: {datasets: [ward], horizon: 4}
  tafa-actor: {datasets: [ward], width: 16, warm_steps: 6, steps: 4, rounds: 2}
  true-model: {datasets: [syn2, cube-nm]}
  auto: {datasets: [ward, ward-risk], effort: 0.3, lams: [0.025]}

dataset_settings:
  cube:
    data: {rows: 480, split: [5, 2, 1]}
    lams: [0.06]
    unpooled_lams: [0.06]
    budget_sweep: {budgets: [30, 60]}
    search_sweep: {lams: [0.06], budget: 60, rounds: 2, templates: 6}
    methods: &methods
      tafa: {templates: 8, candidates: 40, rounds: 2, search_rows: 150, k: 10, tuning_steps: 8}
      tafa-plus:
        {templates: 8, candidates: 30, rounds: 2, max_size: 8, search_rows: 150, check_rows: 60,
         shared_tuning_steps: 8, tuning_steps: 8}
      planner:
        {width: 16, second_width: 16, horizon: 5, steps: 12, batch: 8, tuning_steps: 6,
         joint_steps: 4, rounds: 2, check_rows: 40}
      tafa-interp: {iterations: 2, rows: 100, max_leaves: 4, leaf_sweep: [3]}
      tafa-student: {iterations: 2, rows: 100, steps: 10, width: 16}
      aaco: {k: 5, subsets: 12}
      dime: {width: 16, horizon: 5, batch: 16, pretrain_steps: 4, steps: 8, rounds: 2, rate: 0.01}
      jafa:
        {lams: [0.06], width: 8, memory: 4, horizon: 4, batch: 8, pretrain_steps: 4,
         anchor_steps: 4, steps: 4, rounds: 2}
      static: {max_size: 6, search_rows: 150, tuning_steps: 8}
      static-anova: {sizes: [2, 5], iterations: 8}
      static-boosted: {sizes: [2, 5], rounds: 8}
      cegb: {trade_offs: [0.003, 0.03], rounds: 8}
      cascade: {max_size: 6, search_rows: 150, tuning_steps: 8}
      workup: {horizon: 5, width: 16, steps: 10, tuning_steps: 4, search_rows: 100, passes: 1}
      exhaustive: {values: 2, max_states: 100}
      ddt: &ppo
        {leaf_sweep: [4], steps: 256, rounds: 2, environments: 16, horizon: 4, rate: 0.05}
      sympol: *ppo

  # A user's table with blanks, a category, a panel and a cap, and a network for a predictor.
  ward: &ward
    data:
      {source: table, path: ward.csv, target: state, drop: [risk], prices: prices.csv, max_cost: 8}
    predictor: {width: 16, steps: 30, batch: 32, rate: 0.02}
    lams: [0.004]
    tree_lams: [0.004]
    methods:
      <<: *methods
      ddt: {<<: *ppo, steps: 2048, rate: 0.1}
      jafa:
        {width: 8, memory: 4, horizon: 4, batch: 8, pretrain_steps: 4, steps: 4, rounds: 2}
  ward-risk:
    <<: *ward
    data: &risk {source: table, path: ward.csv, target: risk, drop: [state], prices: prices.csv}

  # The other predictors, with one method.
  ward-binned: &one_method
    data: {source: table, path: ward.csv, target: state, drop: [risk], prices: prices.csv}
    predictor: {kind: binned, thresholds: 4, width: 16, steps: 20, batch: 32}
    lams: []
    tree_lams: []
    methods: {static: {lams: [0.004], search_rows: 150, tuning_steps: 8}}
  ward-boosted:
    <<: *one_method
    data: *risk
    predictor: {kind: boosted, copies: 4, leaves: 6, rounds: 8}

  # Generated files in the publishers' layouts: standardising, and a split by groups.
  grid: &few
    predictor: {kind: gaussian}
    lams: [0.02]
    tree_lams: []
    search_sweep: {lams: [], budget: 30, rounds: 2}
    methods:
      <<: *methods
      static: {max_size: 6, search_rows: 150, tuning_steps: 8, extra_caps: []}
      static-anova: {sizes: [2, 5], iterations: 8, extra_caps: [3]}
      planner: &left_out {lams: [], extra_caps: []}
      tafa-plus: *left_out
      tafa-interp: *left_out
      tafa-student: *left_out
      dime: *left_out
      jafa: *left_out
  gas-grouped: *few

  syn2:
    data: {source: syn2, rows: 300}
    predictor: {kind: gaussian}
    lams: []
    methods: {true-model: {data: syn2, lams: [0.02]}}
  cube-nm:
    data: {source: cube-nm, rows: 300}
    predictor: {kind: gaussian}
    lams: []
    methods: {true-model: {data: cube-nm, lams: [0.02]}}
