scenarios:
  - name: setup, globs and numbers
    mode: print
    files: {seed: "3", "pages/[id].md": by id}
    bin: {cp: true}
    setup: ["mkdir out && cp seed out/a.json", "echo '{\"n\": 5, \"gt\": 1}' > out/b.json"]
    steps:
      - run: cat out/a.json
        save: {seed: text}
      - run: cat out/a.json
        expect:
          stdout: {gt: 2, lte: "${seed}"}
          bin: {cp: 0}
          files:
            "**/*.json": {count: 2}
            out/b.*: {json: {n: {gte: 5, lt: 5.5}, gt: 1}}
            pages/[id].md: by id
            "*.json": false
            out/*.json: false # fails: count 2
            out/b.json: {json: {n: {gt: 5}}} # fails: "n":5
      - run: echo one three
        expect:
          stdout: [one, two, three] # fails: in 1 of its 3 parts

  - name: a setup that fails
    mode: print
    setup:
      - echo no database >&2; exit 7 # fails: no database
    steps: {run: "true", expect: never}

  - name: waits
    mode: print
    timeout: 1s
    steps:
      - run: echo ready | tee state
      - wait: {files: {state: ready}, text: ready}
      - wait: 1ms
        expect: {files: {state: true}}
      - wait: {side: 0} # warns: over before anything has happened
      - wait: {files: {state: done}} # fails: after a wait of 1s
      - run: exit 1

  - name: what cannot fail
    mode: print
    http:
      API:
        - {if: {method: get}, body: never} # warns: a method that it never has
        - fine
    steps:
      - run: echo 'secret ${literal}' | tee out; echo '{"token":1}' > out.json; node -e 'fetch(process.env.API)'
        expect:
          stdout: ["${literal}", {not: "$${other}"}]
          files:
            gone: {count: 0}
            out.json: {json: {tokn: {not: 1}}} # warns: no such field
            uot: {not: secret} # warns: there is no such file
            ${dir}/out: false # warns: ${dir}, which has no value
            out: {not: [public, "${tokn}"]} # warns: ${tokn}, which has no value
          http: {API: {not: {method: Get}}} # warns: a method that it never has
          stderr: {not: {matches: "\bfail"}} # warns: a backspace
          notify: 0 # warns: print mode has no UI
          requests: 0 # warns: no Pi runs
          tools: {not: write} # warns: the model was not asked
          calls: {not: bash} # warns: the script makes no call
          text: {any: [secret, {not: secret}]} # warns: holds of anything
      - run: echo a a a
        expect:
          stdout: {contains: a, count: {max: 2}} # warns: holds of anything
