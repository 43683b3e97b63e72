scenarios:
  - name: updates, images and a mock that fails
    mocks:
      read: {text: "cannot read ${args.path}", error: true, details: {code: 2}}
    steps:
      - when: Chart it
        model:
          - {calls: ticket_chart, expect: {updates: [50% drawn, {details: {percent: {gt: 99}}}], images: image/gif}}
          - {calls: ticket_chart, expect: {updates: 3}} # fails: count 2
          - {calls: ticket_chart, expect: {images: {mimeType: png}}} # fails: image/gif
          - {calls: read, with: {path: a.txt}, expect: {error: thrown, text: cannot read a.txt, details: {code: 2}}}
          - says: Done.
        expect:
          calls: {count: 3, images: {mimeType: gif}, updates: {count: 2}}

  - name: prints, the editor, the active tools and answers
    ui: {select: Staging, input: cancel}
    steps:
      - when: /queue
        expect:
          dialogs: {kind: select, answer: Staging}
          active: [bash, ticket_create]
          editor: {equals: ""}
          console: 0
      - when: /note
        expect: {dialogs: {kind: input, answer: null}}
      - when: /draft Bug
        expect:
          console: {level: warn, equals: drafting 1 line}
          editor: {equals: "Ticket: Bug"}
          active: {not: bash}
      - when: Hi
        expect:
          active: bash # fails: drafting 1 line
