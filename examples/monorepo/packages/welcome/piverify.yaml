scenarios:
  - name: uses the shared wording
    steps:
      - when: Welcome the team
        model:
          - calls: welcome
            with: {name: team}
            expect: {text: "Welcome, team!"}
          - says: Done.
