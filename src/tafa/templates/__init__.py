"""The search for templates: candidates, their loss cache, greedy selection and mutation."""
