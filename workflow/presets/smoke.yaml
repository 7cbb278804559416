# The real DAG at toy sizes, for the tests. Its numbers mean nothing.
datasets: [cube]
seeds: [0]
results_dir: results/smoke
timing_seconds: 0

dataset_settings:
  big5: &tiny
    predictor: {width: 16, steps: 200}
    lams: [0.06]
    tree_lams: [0.06]
    unpooled_lams: []
    search_sweep:
      {lams: [0.06], budget: 90, rounds: 3, templates: 8, search_rows: 300, neighbour_rows: 1000}
    methods:
      tafa:
        {lams: [0.02, 0.06], templates: 8, candidates: 100, rounds: 2, search_rows: 300,
         neighbour_rows: 1000, tuning_steps: 20}
      tafa-plus:
        {templates: 8, candidates: 50, rounds: 2, max_size: 8, search_rows: 200, check_rows: 100,
         neighbour_rows: 500, shared_tuning_steps: 20, tuning_steps: 20}
      planner: {width: 16, second_width: 16, horizon: 6, steps: 20, tuning_steps: 30, check_rows: 50}
      tafa-interp: {iterations: 2, rows: 200, leaf_sweep: [2]}
      tafa-student: {iterations: 2, rows: 200, steps: 50}
      aaco: {lams: [0.06], k: 5, subsets: 20, neighbour_rows: 500}
      dime:
        {width: 16, horizon: 6, batch: 32, pretrain_steps: 10, steps: 40, rounds: 2,
         check_rows: 100}
      jafa:
        {lams: [0.06], width: 16, memory: 8, horizon: 6, batch: 32, pretrain_steps: 20,
         anchor_steps: 0, steps: 30, rounds: 2, check_rows: 100}
      static: {max_size: 8, search_rows: 300, tuning_steps: 20}
      static-anova: {sizes: [3, 6], iterations: 5, train_rows: 1000}
      ddt: &ppo {leaf_sweep: [16], steps: 4096, rounds: 2, environments: 128}
      sympol: *ppo
  cube:
    <<: *tiny
    data: {rows: 1200}
    budget_sweep: {budgets: [75, 150]}
  gas: *tiny
  gas-grouped: *tiny
  grid: *tiny
  mnist: *tiny
