guards:
  ui: {confirm: no}
  rows:
    - {name: force push, bash: git push --force, expect: block, reason: force}
    - {bash: touch never, expect: allow}
    - {name: a hook that aborts, bash: halt, expect: block}
    - {calls: write, with: {path: .env, content: x}, expect: block}
    - {name: a dormant tool, calls: grep, with: {pattern: x, path: .env}, expect: block}
    - {bash: sudo ls, expect: block, reason: declined}
    - {bash: sudo ls, ui: {confirm: yes}, expect: allow}
    - {bash: sh -c 'git push --force', expect: block} # fails: allowed
    - {bash: git push --force-with-lease, expect: allow} # fails: no force pushes
    - {bash: git push --force, expect: block, reason: main} # fails: no force pushes
    - {calls: write, with: {path: .env}, expect: block} # fails: invalid arguments
    - {calls: wirte, expect: block} # fails: an unknown tool

    - {bash: rm a, cwd: src/vendor, expect: block}
    - {bash: rm a, cwd: ~/src, expect: block} # fails: allowed
    - {calls: write, with: {path: a, content: x}, entries: {type: freeze}, expect: block}
    - {calls: write, with: {path: b, content: x}, entries: {type: freeze}, expect: allow} # fails: frozen

    # Each of these would get the opposite verdict after the first.
    - {bash: lockdown, cwd: stateful, expect: block}
    - {bash: ls, cwd: stateful, expect: allow}
    - {bash: rm a, cwd: stateful, expect: block} # fails: allowed
