# yaml-language-server: $schema=../../dist/schemas/pipeline.json
description: The taxi tutorial of StreamSets Data Collector, basic and extended, with no plugin to build.

params:
  input: { type: path, default: ../rides/rides.csv }
  out: { type: path, default: out }

steps:
  rides: # Directory
    use: read
    with: { path: "${input}" }
  by-payment: # Stream Selector
    use: filter
    with: { where: payment_type = 'CRD' }

  numbered: # Jython Evaluator: its error records
    use: check
    with:
      rules: { card-has-number: trim(credit_card) <> '' }
  named: # Jython Evaluator: the card's network
    use: compute
    with:
      set:
        credit_card_type: >-
          case
            when credit_card like '4%' then 'Visa'
            when regexp_matches(credit_card, '^5[1-5]') then 'MasterCard'
            when regexp_matches(credit_card, '^3[47]') then 'AMEX'
            when regexp_matches(credit_card, '^(30[0-5]|36|38)') then 'Diners Club'
            when regexp_matches(credit_card, '^(6011|65)') then 'Discover'
            when regexp_matches(credit_card, '^(2131|1800|35)') then 'JCB'
            else 'Other'
          end

  cash: # Expression Evaluator
    use: compute
    from: by-payment.rest
    with:
      set: { credit_card_type: "'n/a'" }

  # Field Masker. It comes after the branches meet, since a ride that is not marked CRD may have a number too.
  masked:
    use: mask
    from: [named, cash]
    with: { columns: [credit_card], keep: 4 }
  typed: # Field Type Converter
    use: cast
    with:
      types:
        pickup_datetime: timestamp
        dropoff_datetime: timestamp
        fare_amount: decimal(9,2)
        surcharge: decimal(9,2)
        mta_tax: decimal(9,2)
        tip_amount: decimal(9,2)
        tolls_amount: decimal(9,2)
        total_amount: decimal(9,2)
        pickup_latitude: float64
        pickup_longitude: float64
        dropoff_latitude: float64
        dropoff_longitude: float64
  derived: # Expression Evaluator
    use: compute
    with:
      set:
        pickup_location: pickup_latitude || ', ' || pickup_longitude
        dropoff_location: dropoff_latitude || ', ' || dropoff_longitude
        trip_revenue: total_amount - tip_amount
  out: # Local FS
    use: write
    with: { path: "${out}/rides.csv" }

  # These rows have not been through the mask, so no sink may take their card column.
  numberless:
    use: select
    from: numbered.errors
    with: { drop: [credit_card] }
  rejects: # Error records
    use: write
    from: [numberless, typed.errors, derived.errors]
    with: { path: "${out}/rejects.jsonl" }
