title: What linear attention learns in context
author: the book's contributors
copyright: "2026"

# Only the pages of _toc.yml are read. That rule alone misses dot-folders, and .venv holds
# other packages' notebooks, which must never be executed.
only_build_toc_files: true
exclude_patterns: [_build, node_modules, ".*", "**.ipynb_checkpoints"]

repository:
  # The web address of the repository. Left empty, it is taken from the git remote.
  url: ""
  branch: main

# Each page runs in a temporary folder, and a cell that raises stops the build.
execute:
  execute_notebooks: cache
  timeout: 1800
  run_in_temp: true
  raise_on_error: true
  stderr_output: error

parse:
  myst_enable_extensions: [dollarmath]

bibtex_bibfiles: [book/references.bib]

html:
  extra_footer: Text under CC BY 4.0, code under the MIT licence. Independent of the paper's authors.

latex:
  use_jupyterbook_latex: false

sphinx:
  local_extensions: {booktools.site.execution: .}  # This puts the book's folder on the path.
  config:
    # In place of Jupyter Book's list, most of which serves its own theme.
    extensions:
      [jupyter_book, myst_nb, sphinx_comments, sphinx_copybutton, sphinx_external_toc,
       sphinx.ext.autodoc, sphinx.ext.napoleon, sphinxcontrib.bibtex,
       booktools.site.execution, booktools.site.markup, booktools.site.folds,
       booktools.site.references, booktools.site.search, booktools.site.terms, booktools.site.theme,
       booktools.notebooks.buttons, booktools.explorers, booktools.exercises.directive,
       booktools.runtime.directives, booktools.runtime.shipping, booktools.slides]
    language: en
    include_patterns: ["book/*"]
    math_numfig: true
    numfig_secnum_depth: 1
    numfig_format: {figure: "Figure %s"}
    nb_render_markdown_format: myst
    nb_merge_streams: true
    html_use_index: false
    html_domain_indices: false
    bibtex_reference_style: author_year
    bibtex_default_style: plain
    default_role: py:obj
    autodoc_mock_imports: [jax, optax]
    autodoc_default_options: {members: true}
    autodoc_member_order: bysource
    autodoc_typehints: none
    autodoc_preserve_defaults: true
    napoleon_attr_annotations: false
    napoleon_use_ivar: true
    napoleon_use_rtype: false
    add_module_names: false
    toc_object_entries_show_parents: hide
