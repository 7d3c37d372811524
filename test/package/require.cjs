const deliver = require('./deliver.cjs');

deliver(require('alertpost'), require('alertpost/in-process'), require('alertpost/local'));
