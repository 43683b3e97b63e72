scenarios:
  - name: calls
    steps:
      - when: File a ticket
        model:
          - calls: ticket_create
            with: {title: Bug}
            expect: {text: created, details: {id: 42, labels: new}, mocked: false, error: false}
            save: {id: details.id, digits: {matches: '#(\d+)'}, whole: text}
          - says: Three at once.
            calls:
              - {calls: ticket_close, with: {id: "${id}"}, expect: {text: {equals: closed number 42}}}
              - {calls: ticket_close, with: {id: "no. ${digits}"}, expect: {error: true, text: no ticket no. 42}}
              - {calls: ticket_close, with: {id: 7}, expect: {error: thrown, text: no ticket 7}}
          - {calls: ticket_close, with: {id: 7}, expect: {error: true}}
          - {calls: ticket_close, expect: {error: invalid}}
          - {calls: nope, expect: {error: unknown}}
          - {calls: write, with: {path: .env, content: x}, expect: {blocked: true, reason: secrets}}
          - says: It was ${whole}.
        expect:
          text: "It was created #42 in Production."
          requests: 7
          calls: {all: [{tool: ticket_create, with: {title: Bug}, text: created}, {count: 3, error: true}, {not: write}]}
      - when: Again, wrongly
        model:
          - {calls: ticket_create, with: {title: A}, expect: {text: deleted}} # fails: created #42
          - {calls: ticket_create, with: {title: B}, expect: {details: {id: 4}}} # fails: "id":42
          - {calls: ticket_close, with: {id: 7}} # fails: thrown at tools.ts:30
          - {calls: ticket_close, with: {id: 42}, expect: {error: true}} # fails: it succeeded
          - {calls: ticket_close, with: {id: 7}, expect: {blocked: true}} # fails: allowed
          - {calls: ticket_close, expect: {error: thrown}} # fails: invalid arguments
          - {calls: ticket_clsoe, expect: {error: true}} # fails: an unknown tool
          - {calls: ticket_close, with: {id: 7}, expect: {error: unknown}} # fails: the tool failed
          - {calls: read, with: {path: .env}} # fails: blocked: "secrets"
          - {calls: read, with: {path: .env}, expect: {error: true}} # fails: blocked: "secrets"
          - {calls: read, with: {path: .env}, expect: {reason: money}} # fails: "secrets"
          - {calls: write, with: {path: never, content: x}, expect: {blocked: true}} # fails: allowed
          - {calls: write, with: {path: never, content: x}, expect: {mocked: true}} # fails: no mock
          - says: Done.
        expect:
          files: {never: false}
          text: Finished # fails: "Done."
          requests: 1 # fails: count 14
          calls: {any: [write, {tool: ticket_create, with: {title: C}}]} # fails: ticket_create
      - when: Too short
        model:
          - {calls: ticket_close, with: {id: 42}} # fails: the script ran out
      - when: Too long
        model:
          - says: Done.
          - says: And more. # fails: after 1 of its 2 replies
      - when: The provider is down
        model: [{error: {status: 503, message: overloaded}}]
        expect: {requests: 1, text: {count: 0}}
      - when: Nothing to save
        model:
          - {calls: ticket_close, with: {id: 42}, save: {x: details.nope}} # fails: nothing to save as x
          - {calls: ticket_close, with: {id: "${x}"}}
          - says: Done.
      - when: Never played
        expect: {text: anything}

  - name: what the model sees
    files: {AGENTS.md: CANARY}
    entries: [{user: Earlier question}, {assistant: Earlier answer}, {type: ticket, data: {id: 1}}]
    steps:
      - when: /review 12
        expect:
          system: [triage, CANARY]
          user: {all: [{equals: Please review ticket 12}, Earlier question, {count: 2}]}
          messages: {role: assistant, text: Earlier answer}
          tools: {all: [{name: ticket_create, parameters: {required: title}}, {not: grep}]}
          widget: "startup: 1 in this session"
          entries: 0
      - when: /skill:triage
        expect:
          user: then rank it
          system: {not: CANARY} # fails: CANARY
          messages: {role: tool} # fails: Earlier question
          tools: grep # fails: ticket_create
      - when: /ask why
        model: Because.
        expect:
          user: {not: "Question: why"} # fails: Question: why
      - when: /aks why # fails: no command, template or skill
      - when: /aks why
        expect: {user: /aks why}
      - do: restart
        expect: {widget: "startup: 1 in this session"}
      - do: reload
        expect: {widget: "reload: 1 in this session", requests: 0}
      - do: new-session
        expect:
          widget: "new: 1" # fails: new: 0 in this session
      - when: Hi
        expect: {user: {count: 1}}
    expect:
      requests: 6
      files: {~/shutdowns: {matches: "^(bye\n){4}$"}}
      notify: anything # fails: nothing

  - name: side replies
    side:
      - says: A default.
      - {if: ticket 1, says: The first.}
      - {if: {user: ticket 2}, error: 429}
      - if: Count the files
        model: [{calls: ls}, says: There are none.]
    steps:
      - when: /summary ticket 1
        expect: {notify: The first., side: {count: 1, model: small}, requests: 0}
      - when: /summary ticket 2
        expect: {notify: failed with 429}
      - when: /summary ticket 3
        expect:
          notify: A default.
          side: ticket 4 # fails: Summarise ticket 3
      - when: Delegate
        model:
          - {calls: delegate, with: {task: Count the files}, expect: There are none.}
          - says: Done.
        expect: {requests: 2, side: [{count: 2}, the package's own ls]}

  - name: own provider
    provider: {model: acme/acme-1, url: "${model}"}
    settings: {retry: {enabled: true, baseDelayMs: 1}}
    steps:
      - when: Hi
        model: [{error: 503}, says: Second try.]
        expect: {requests: {count: 2, model: acme-1}, text: Second try.}

  - name: own provider that fails
    provider: {model: acme/acme-1, url: "${LLM}"}
    http: {LLM: {status: 400, json: {error: {message: bad request}}}}
    steps:
      - when: Hi # fails: bad request
