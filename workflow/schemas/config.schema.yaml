# The schema of config.yaml. `tafa.study.config` adds the settings of the predictor and of each
# method, from their dataclasses.
$schema: https://json-schema.org/draft/2020-12/schema
$defs:
  lams: &lams {type: array, items: {type: number, minimum: 0}}
  count: &count {type: integer, minimum: 1}
  limit: &limit {type: [integer, "null"], minimum: 1}
  money: &money {type: number, minimum: 0}
  name: &name {type: string, pattern: "^[A-Za-z0-9][A-Za-z0-9_.-]*$"}
  # Keys that every method takes beside its own settings.
  method:
    properties:
      module: {type: string}
      datasets: {type: array, items: *name}
      lams: *lams
      leaf_sweep: {type: array, items: {type: integer, minimum: 2}}
      test_rows:
        type: [integer, "null", object]
        minimum: 1
        propertyNames: {pattern: '^[0-9]*\.?[0-9]+(e-?[0-9]+)?$'}
        additionalProperties: *limit

type: object
additionalProperties: false
required:
  [datasets, methods, seeds, sweeps, results_dir, data_mirror, device, timing_seconds, resources,
   method_settings, dataset_settings]
properties:
  datasets: {type: array, minItems: 1, items: *name}
  methods: {type: array, minItems: 1, items: *name}
  seeds: {type: array, minItems: 1, items: {type: integer, minimum: 0}}
  sweeps: {type: array, items: {enum: [budget, search, pooling, leaves, ablation, repairs]}}
  results_dir: {type: string, minLength: 1, pattern: "^[^{}]*$"}
  data_mirror: {type: [string, "null"]}
  device: {type: string, pattern: "^(auto|cpu|mps|cuda(:[0-9]+)?)$"}
  resources:
    type: object
    additionalProperties: false
    title: rule
    properties:
      prepare: &needs
        {type: object, additionalProperties: false, properties: {mem_mb: *count, runtime: *count}}
      predictor: *needs
      loss_cache: *needs
      templates: *needs
      share: *needs
      fit: *needs
      rollout: *needs
      timing: *needs
      others: *needs
  timing_seconds: {type: number, minimum: 0}
  method_settings: {}
  dataset_settings:
    type: object
    propertyNames: {allOf: [*name], not: {enum: [raw, figures, partial, published, logs]}}
    additionalProperties:
      type: object
      additionalProperties: false
      required: [data]
      properties:
        data:
          type: object
          additionalProperties: false
          required: [source]
          properties:
            source: {enum: [big5, cube, gas, gas-extract, grid, mnist, table]}
            split: {type: array, minItems: 3, maxItems: 3, items: {type: number, exclusiveMinimum: 0}}
            split_by_group: {type: boolean}
            rows: {type: integer, minimum: 10}
            reverse_keyed: {type: boolean}
            first_feature: {type: [integer, "null"], minimum: 0}
            path: {type: string}
            target: {type: string}
            drop: &texts {type: array, items: {type: string}}
            task: {enum: [classification, regression]}
            read:
              type: object
              additionalProperties: false
              properties:
                sep: {type: string}
                decimal: {enum: [".", ","]}
                encoding: {type: string}
                sheet: {type: string}
                header: {enum: [auto, "yes", "no"]}
                skip_rows: {type: integer, minimum: 0}
                skip_bad_rows: {type: boolean}
                date_order: {enum: [dmy, mdy]}
                categories: *texts
                numbers: *texts
                dates: *texts
                missing: *texts
            prices: {type: [object, string], additionalProperties: *money}
            panels:
              type: object
              additionalProperties:
                type: object
                additionalProperties: false
                required: [features, fee]
                properties:
                  features: {type: array, minItems: 1, items: {type: string}}
                  fee: *money
            max_cost: {type: [number, "null"], minimum: 0}
        predictor: {}
        methods: {}
        max_seeds: *limit
        lams: *lams
        tree_lams: *lams
        unpooled_lams: *lams
        repair_lams: *lams
        budget_sweep:
          type: object
          additionalProperties: false
          required: [lams, budgets]
          properties:
            lams: *lams
            budgets: {type: array, items: {type: integer, minimum: 3}}
        search_sweep:
          type: object
          additionalProperties: false
          required: [lams, budget, rounds]
          properties:
            lams: *lams
            budget: *count
            rounds: {type: integer, minimum: 2}
            templates: *count
            search_rows: *limit
            neighbour_rows: *limit
