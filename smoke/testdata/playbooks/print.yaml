scenarios:
  - name: print mode
    mode: print
    steps:
      - when: File one
        model: [{calls: ticket_create, with: {title: A}, expect: in undefined}, says: Filed.]
        expect: {stdout: {equals: Filed.}, entries: ticket, dialogs: 0} # warns: print mode has no UI
      - bash: echo $TICKET_ROOT
        expect: tickets-root
      - when: And then
        model: {error: {status: 400, message: bad request}}
        expect:
          user: [File one, And then]
          stderr: bad request
          stdout: Filed # fails: ""
      - do: new-session
      - when: /review 3
        expect: {user: {equals: Please review ticket 3, count: 1}, messages: 1}
