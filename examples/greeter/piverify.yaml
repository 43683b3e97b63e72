pi: [0.74.2, 0.85.1, 1.10.0]

expect:
  extensions: 1
  tools: [greet]
  commands: [hello]
  skills: {exactly: [greeting]}
  prompts: [welcome]

scenarios:
  - name: greets
    steps:
      - when: Greet Ada
        model:
          - calls: greet
            with: {name: Ada}
            expect: {text: "Hello, Ada!"}
          - calls: greet
            with: {name: ""}
            expect: {error: true, text: nobody}
          - says: Done.
      - when: /hello Grace
        expect: {notify: "Hello, Grace!"}
      - when: /welcome Alan
        expect: {user: Welcome Alan to this project}
