scenarios:
  - name: keys and screens
    mode: tui
    size: 50x20
    steps:
      - when: File one
        model: [{calls: ticket_create, with: {title: A}, expect: in Staging}, says: It is filed.]
        expect: {screen: ["Which queue?", Production], dialogs: 1}
      - keys: [down, enter]
        expect: {screen: [It is filed., 1 open], notify: filed A}
      - when: /board
        expect: {screen: "Board, 50 wide:"}
      - keys: [bug, space, "1"]
        expect: {screen: "wide: bug 1"}
      - keys: Enter
        expect: {screen: [Searched bug 1, not: wide]}
      - keys: [ctrl+q, alt+k, ctrl+shift+k, ctrl+alt+left]
        expect: {notify: {count: 4, contains: pressed}}
      - keys: [alt+q, down, enter]
        expect: {notify: Now in Staging, dialogs: 1}
      - when: /queue
        ui: {select: Production}
        expect: {screen: Now in Production}
      - bash: echo $TICKET_ROOT
        expect: {text: tickets-root}
      - do: reload
        expect: {screen: "reload: 1 in this session"}
      - do: restart
        expect: {screen: "startup: 1 in this session"}
      - do: new-session
        expect: {screen: "new: 0 in this session"}
      - keys: [Hello, enter]
        model: Typed by hand.
        expect: {user: {equals: Hello}, screen: Typed by hand.}
      - when: /queue
        expect: {screen: "Which queue?"}
