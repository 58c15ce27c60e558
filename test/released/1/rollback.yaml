version: 1
previousVersion: "1.4.2"
admissionDigest: sha256:ca978112ca1bbdcafac231b39a23dc4da786eff8147c4e72b9807785afee48bb
artifactDigest: sha256:3e23e8160039594a33894f6564e1b1348bbd7a0088d42c4acb73eeaed59c009d
descriptorDigest: sha256:cc1955b4cf0f10356b39c72990076836c30aa8fea6c154e9ba33da2818a0d904
registryStatus: active
healthy: true
healthCheckedAt: 2026-12-29T10:48:02Z
restore: route mcp --to 1.4.2
signer: release-team
