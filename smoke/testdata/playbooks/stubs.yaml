scenarios:
  - name: files
    mode: print
    fixture: ../fixture
    files:
      bin/hello: "#!/bin/sh\necho hello $TEAM"
      ~/.config/tickets.json: {root: "${project}"}
      ~/.pi/agent/settings.json: {packages: [mine], theme: light}
    git: {branch: trunk}
    env: {TEAM: core}
    bin: {sed: absent}
    steps:
      - run: bin/hello
        save: {team: {matches: 'hello (\w+)'}}
      - run: git status --short --branch; git log --format=%s -- docs; echo ${team} >&2
        expect: {stdout: {equals: "## trunk\nInitial commit"}, stderr: {equals: core}}
      - run: command -v sed
        expect: {error: true}
      - run: exit 4 # fails: exit code 4
      - run: exit 0 # fails: exit code 0
        expect: {exit: 3}
      - run: echo secret > ../private/file; ln -s ../private/file link; mkfifo pipe
        expect:
          files:
            docs: note.md
            docs/note.md: From the fixture.
            ~/.config/tickets.json: {json: {root: {equals: "${project}"}}}
            ~/.pi/agent/settings.json: {json: {theme: light}, not: mine}
            pipe: {equals: ""}
            bin/hello: false # fails: count 1
            link: secret # fails: nothing
    expect: {files: [docs/note.md, {not: .git/}]}

  - name: stubs
    mode: print
    files:
      post.mjs: |
        for (const title of ["Bug", "Spam", "Bug", "Bug"]) {
          const response = await fetch(`$${process.env.TRACKER}/issues?draft=1`, { method: "POST", body: JSON.stringify({ title }) });
          console.log(response.status, response.headers.get("x-trace") ?? "-", await response.text());
        }
        console.log((await fetch(process.env.STRICT)).status);
    http:
      TRACKER:
        - {if: {json: {title: Spam}}, status: 403, body: refused}
        - {status: 201, headers: {x-trace: t1}, json: {id: 1}}
        - again
      STRICT: {if: {path: /only}, body: here}
    bin:
      gh:
        - {if: --version, output: gh 2, files: {~/gh.log: asked}}
        - {stderr: rate limited, exit: 4}
    steps:
      - run: node post.mjs
        expect:
          stdout: {equals: "201 t1 {\"id\":1}\n403 - refused\n200 - again\n200 - again\n404"}
          http:
            TRACKER: [{count: 4}, {method: POST, query: {draft: 1}, json: {title: Spam}}]
            STRICT: 0 # fails: count 1
      - run: gh --version; gh pr list
        expect:
          exit: 4
          stdout: gh 2
          stderr: rate limited
          files: {~/gh.log: asked}
          bin: {gh: {args: {equals: [pr, list]}, cwd: "${project}"}}
          http: {TRACKER: 1} # fails: count 0
