# Every method on the generated cube data, with few λ and short schedules. Nothing is downloaded.
datasets: [cube]
seeds: [0]
results_dir: results/demo
sweeps: [budget, search, leaves, ablation]

dataset_settings:
  cube:
    data: {rows: 8000, split: [6, 1, 1]}
    lams: [0.02, 0.06, 0.14]
    budget_sweep: {budgets: [600, 2400]}
    search_sweep: {lams: [0.06, 0.14], budget: 1500}
    methods:
      tafa: {candidates: 3000, search_rows: 5000}
      planner: {steps: 1000}
      tafa-interp: {leaf_sweep: [2, 8]}
      aaco: {k: 10, subsets: 200}
      dime: {horizon: 10, steps: 3000, pretrain_steps: 300, rounds: 5}
      jafa:
        {lams: [0.06, 0.14], horizon: 10, pretrain_steps: 1000, anchor_steps: 1500,
         steps: 600, rounds: 3, check_rows: 1000}
      static: {extra_caps: [6]}
      static-anova: {sizes: [2, 4, 6, 8, 10], extra_caps: [6]}
      ddt: &ppo {leaf_sweep: [8, 32], steps: 250000, rounds: 12}
      sympol: *ppo
