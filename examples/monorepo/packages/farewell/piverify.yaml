scenarios:
  - name: says farewell
    steps:
      - when: /farewell team
        expect: {notify: "Farewell, team!"}
