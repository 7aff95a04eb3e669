# `make docs` copies the pages to out/manual, and builds the site from there.
site_name: Target The Two
docs_dir: out/manual
site_dir: out/site
use_directory_urls: false
theme:
  name: readthedocs
  highlightjs: false  # it would come from another host
hooks: [docs/site_hooks.py]
exclude_docs: site_hooks.py
extra_css: [docs/site.css]
validation:
  anchors: warn
  omitted_files: warn
nav:
  - README.md
  - Tutorial:
      - docs/tutorial/from-an-export-to-a-paragraph.md
  - How to:
      - docs/how-to/choose-an-analysis.md
      - docs/how-to/load-a-log.md
      - docs/how-to/compare-groups.md
      - docs/how-to/analyse-other-designs.md
      - docs/how-to/fit-a-model.md
      - docs/how-to/look-at-actions-and-people.md
      - docs/how-to/study-routines.md
      - docs/how-to/study-pairs.md
      - docs/how-to/exclude-people.md
      - docs/how-to/check-robustness.md
      - docs/how-to/pool-studies.md
      - docs/how-to/register-a-plan.md
      - docs/how-to/make-figures.md
      - docs/how-to/share-results.md
      - docs/how-to/simulate-a-study.md
      - docs/how-to/write-a-player.md
      - docs/how-to/choose-a-sample-size.md
      - docs/how-to/run-the-experiment.md
      - docs/how-to/extend-the-toolkit.md
  - Explanations:
      - docs/explanation/the-game.md
      - docs/explanation/par-and-regret.md
      - docs/explanation/verdicts.md
      - docs/explanation/missing-values.md
      - docs/explanation/anova-and-models.md
      - docs/explanation/players.md
      - docs/explanation/patterns.md
  - Reference:
      - docs/reference/glossary.md
      - docs/reference/commands.md
      - docs/reference/functions.md
      - docs/reference/design-keys.md
      - data/codebook.md
      - docs/reference/log-formats.md
      - docs/reference/tests.md
      - docs/reference/planning.md
      - docs/reference/server.md
      - docs/reference/calibration.md
      - docs/reference/benchmarks.md
      - CHANGELOG.md
