pi: [1.10.0]

# The tour, the scenarios and the tests all start from this.
world:
  env: {FINDER_API_KEY: made-up}
  http:
    api.finder.example: [{if: {path: /v1/search}, file: replies/search.json}]

scenarios:
  - name: sends its key
    steps:
      - call: search
        with: {query: cats}
        expect: {text: First, http: {api.finder.example: {headers: {authorization: Bearer made-up}}}}
