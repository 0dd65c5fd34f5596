site_name: stickbreak
use_directory_urls: false
exclude_docs: |
  *.py
  __pycache__
theme: {name: readthedocs, highlightjs: false, navigation_depth: 2}
extra_css: [site.css]
plugins: [search]
strict: true
validation: {omitted_files: warn, absolute_links: warn, unrecognized_links: warn, anchors: warn}

nav:
  - index.md
  - Tutorials:
      - tutorials/speeches.md
      - tutorials/tickets.md
      - tutorials/customers.md
  - How to:
      - how-to/choosing.md
      - how-to/tables.md
      - how-to/meaning.md
      - how-to/classifiers.md
      - how-to/curating.md
      - how-to/areas.md
      - how-to/finding.md
      - how-to/outcomes.md
      - how-to/charts.md
      - how-to/updating.md
      - how-to/evaluation.md
      - how-to/python.md
      - how-to/scale.md
      - how-to/gpu.md
      - how-to/from-bertopic.md
      - how-to/moving-over.md
  - Reference:
      - reference/commands.md
      - reference/api.md
      - reference/input.md
      - reference/exports.md
      - reference/prepared-text.md
      - reference/column-roles.md
      - reference/numbers-and-dates.md
      - reference/preparation.md
      - reference/output.md
      - reference/report.md
      - reference/report-documents.md
      - reference/safety.md
      - reference/model-format.md
      - reference/probability.md
      - reference/performance.md
  - Explanation:
      - explanation/ideas.md
      - explanation/number-of-topics.md
      - explanation/subjects.md
      - explanation/comparisons.md
      - explanation/updates.md
      - explanation/topic-models.md
      - explanation/mixtures.md
      - explanation/embedded-mixture.md
      - explanation/table-model.md
      - explanation/finite-mixtures.md
      - explanation/architecture.md
