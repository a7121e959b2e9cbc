format: jb-book
root: book/index
defaults: {titlesonly: false}  # The contents list the sections of the open page.
parts:
  - caption: The result
    numbered: 1
    chapters:
      - file: book/setup
      - file: book/hermite
      - file: book/moments
      - file: book/main-result
      - file: book/no-signal
      - file: book/task-diversity
      - file: book/scope
  - caption: Beyond the paper
    numbered: 1
    chapters:
      - file: book/finite-dimension
        title: "Side road: How large must d be?"
      - file: book/ridge-alignment
        title: "Side road: Ridge and task alignment"
      - file: book/readout
  - caption: Compared with what?
    numbered: 1
    chapters:
      - file: book/ladder
      - file: book/training
  - caption: Out in the world
    numbered: 1
    chapters:
      - file: book/real-data
      - file: book/language-model
  - caption: Appendices
    numbered: 1
    style: alphaupper
    chapters:
      - file: book/linear-risk
      - file: book/fast-algorithms
  - caption: Tools and reference
    chapters:
      - file: book/your-link
      - file: book/notation
      - file: book/instructors
        sections:
          - file: book/lab-1
          - file: book/lab-2
          - file: book/lab-3
      - file: book/api
      - file: book/bibliography
