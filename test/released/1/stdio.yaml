version: 1
stdio: [node, "${CLI}", serve, --stdio]
only: [golden-discover]
