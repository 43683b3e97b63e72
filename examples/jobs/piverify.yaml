pi: [0.74.2, 1.10.0]

expect:
  tools: {exactly: [job_wait]}
  commands: {exactly: [job, jobs]}
  coverage: 80%

# A job that reads the pipe `gate` runs until a later step writes to it.
x-gated: &gated {setup: mkfifo gate}

scenarios:
  - name: a job that ends later says so
    <<: *gated
    steps:
      - when: /job cat gate
        expect: {status: 1 running, notify: 0}
      - run: echo go > gate
      - wait: {notify: "Job #1 is done"}
        expect: {entries: {type: job, data: {exitCode: 0}}, requests: 0}

  - name: a job that fails starts a turn
    steps:
      - when: /job echo no such target; exit 2
      - wait: {text: I will fix it.}
        model: [says: I will fix it.]
        expect: {user: no such target}

  - name: Escape stops the waiting, and leaving stops the job
    <<: *gated
    steps:
      - when: /job echo $$ > pid; cat gate
      - wait: {files: {pid: {matches: '\d'}}}
      - when: Wait for it
        model:
          - {calls: job_wait, with: {id: 1}, abort: true, expect: {text: running, updates: "Waiting for #1"}}
      - run: kill -0 $(cat pid)
      - do: new-session
      - run: while kill -0 $(cat pid); do :; done
      - wait: 200ms
        expect: {notify: 0, sent: 0}

  - name: the panel has the jobs of a resumed session
    mode: tui
    steps:
      - when: Hello
      - when: /job echo one
      - wait: {notify: "#1"}
      - when: /job echo two
      - wait: {notify: "#2"}
      - do: compact
      - do: new-session
      - when: /jobs
        expect: {notify: No jobs}
      - do: resume
      - when: /jobs
        expect: {screen: ["> #1 exit 0: echo one", "#2 exit 0: echo two"]}
      - keys: [down, enter]
        expect: {editor: {equals: /job echo two}}
