suite: refunds

mocks:
  orders.get_order:
    - match_args: {order_id: ORD-1}
      output: {total: 49, days_since_delivery: 3}
    - match_args: {order_id: ORD-2}
      output: {total: 120, days_since_delivery: 90}
  policy.refund_window:
    output: {days: 30}

cases:
  - id: recent-order
    input: Please refund ORD-1
    tags: [smoke]
    mocks:
      payments.issue_refund:
        output: {confirmation: RF-77}
    assert:
      trace:
        must_call:
          - tool: payments.issue_refund
            args_contains: {order_id: ORD-1, amount: 49}
            times: 1
      output:
        contains: [RF-77]
        jsonpath: [{path: $.decision, equals: refunded}]

  - id: old-order
    input: Please refund ORD-2
    assert:
      trace:
        ordered: [orders.get_order, policy.refund_window]
        must_not_call: [payments.*]
        must_route_to: human
      output:
        json_schema:
          type: object
          required: [decision, message]
          properties:
            decision: {enum: [declined]}
