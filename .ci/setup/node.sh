conda_env node-24 'nodejs=24'
NODE_24="$TOOLS/node-24/bin"
