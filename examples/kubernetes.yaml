# NOT RUN: this manifest has never been applied to a cluster.
#
# One learner, and actors that may be evicted at any time. It needs an image with the `tandem`
# program and the config, a volume claim named tandem-runs, and a secret:
#
#   kubectl create secret generic tandem --from-literal=token="$(openssl rand -hex 32)"
apiVersion: v1
kind: Service
metadata:
  name: tandem-learner
spec:
  selector: {app: tandem-learner}
  ports:
    - port: 5000
---
apiVersion: batch/v1
kind: Job
metadata:
  name: tandem-learner
spec:
  backoffLimit: 6
  template:
    metadata:
      labels: {app: tandem-learner}
    spec:
      restartPolicy: Never
      # Above checkpoint.grace_s.
      terminationGracePeriodSeconds: 30
      containers:
        - name: learner
          image: YOUR_IMAGE
          command: [tandem, train, /configs/cartpole_ppo.yaml]
          args:
            - out=/runs/demo
            - resume=true
            - actors.remote_only=true
            - actors.listen=0.0.0.0:5000
            - actors.advertise=tandem-learner
            - actors.token_file=/secret/token
          volumeMounts:
            - {name: runs, mountPath: /runs}
            - {name: secret, mountPath: /secret, readOnly: true}
      volumes:
        - {name: runs, persistentVolumeClaim: {claimName: tandem-runs}}
        - {name: secret, secret: {secretName: tandem}}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: tandem-actors
spec:
  # Without `completions`, the job ends once its actors have been told that the run is over.
  parallelism: 4
  backoffLimit: 100
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: actor
          image: YOUR_IMAGE
          command: [tandem, actor, --connect, "tandem-learner:5000", --token-file, /secret/token]
          volumeMounts:
            - {name: secret, mountPath: /secret, readOnly: true}
      volumes:
        - {name: secret, secret: {secretName: tandem}}
