scenarios:
  - name: a step that never ends
    timeout: 1s
    steps:
      - when: /stall # fails: the step
      - when: Never played
        expect: {text: anything}

  - name: a shutdown on purpose
    steps:
      - when: /leave
      - do: restart
      - when: Hi
        expect: OK.

  - name: an argument that Pi refuses # fails: no-such-flag
    args: --no-such-flag
    steps: {when: Hi, expect: never}

  - name: a screen that stays wrong
    mode: tui
    steps:
      - when: /queue
      - keys: escape
        expect:
          notify: Now in Staging # fails: The last screen
          screen: Now in Staging # fails: Now in undefined
