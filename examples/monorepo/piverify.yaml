# Every member inherits these versions.
pi: [0.74.2, 1.10.0]

workspace:
  # Users install both packages, so a clash between them is an error.
  together: true
  packages:
    "@piverify-example/pi-farewell":
      expect:
        commands: [farewell]
